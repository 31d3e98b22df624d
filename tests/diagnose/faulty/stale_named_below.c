// expect: stale-host a Add `update self(y[0:n])`
#include <stdio.h>

void step(double *y, int n) {
  double *p = y + 1;
#pragma acc parallel loop
  for (int i = 0; i < n - 1; i++) p[i] = i + 1;
  y[2] += 1;
#pragma acc update device(y[0:n])
}

int main(void) {
  double a[8] = {0};
#pragma acc data copy(a)
  step(a, 8);
  printf("%g %g\n", a[2], a[7]);
}
