// expect: stale-host b Write `copy(b)` in place of `private`
#include <stdio.h>
int main(void) {
  double a[100] = {0}, b[100] = {0};
#pragma acc parallel loop private(b) copy(a)
  for (int i = 0; i < 100; i++) {
    b[i] = 2 * i;
    a[i] = b[i] + 1;
  }
  printf("%g %g\n", a[7], b[7]);
}
