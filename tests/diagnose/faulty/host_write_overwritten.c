// The copy at the region's end overwrites the host's change.
// expect: stale-device a
#include <stdio.h>
int main(void) {
  static double a[100];
#pragma acc data copy(a)
  {
#pragma acc parallel loop
    for (int i = 1; i < 100; i++) a[i] = i;
    a[0] = 7;
  }
  printf("%g %g\n", a[0], a[99]);
}
