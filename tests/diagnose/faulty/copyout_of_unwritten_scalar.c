// The region writes the scalar only under a condition, which never holds.
// expect: uninitialized-device last
#include <stdio.h>
int main(void) {
  static int mark[100];
  int last = -1;
#pragma acc serial copyout(last)
  for (int i = 0; i < 100; i++)
    if (mark[i]) last = i;
  printf("%d\n", last);
}
