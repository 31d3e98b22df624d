// An `atomic write` after an `atomic read` loses nothing if any winner will do, or if each
// iteration has an element of its own.
#include <stdio.h>

int main(void) {
  int found = -1, own[1000] = {0};
#pragma acc parallel loop copy(found, own)
  for (int i = 0; i < 1000; i++) {
    int seen, mine;
#pragma acc atomic read
    seen = found;
    if (seen < 0 && i % 100 == 7) {
#pragma acc atomic write
      found = i;
    }
#pragma acc atomic read
    mine = own[i];
#pragma acc atomic write
    own[i] = mine + i;
  }
  printf("%d %d\n", found % 100, own[999]);
}
