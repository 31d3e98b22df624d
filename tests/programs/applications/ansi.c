// acc: -ansi
// C89 with these comments, and with a name that POSIX would take.
#include <stdio.h>

static int getline(int unix) { return unix + 1; }

int main(void) {
  int i, sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (i = 0; i < 4; i++) sum += i;
  printf("%d\n", getline(sum));
  return 0;
}
