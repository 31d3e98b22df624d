// expect: stale-host word
#include <stdio.h>

int main(void) {
  char word[] = "shout";
#pragma acc parallel loop copyin(word)
  for (int i = 0; i < 5; i++) word[i] -= 'a' - 'A';
  printf("%d %.1Lf %*.*s!\n", 1, 2.0L, 6, 4, word);
}
