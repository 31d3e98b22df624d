// The test at launch fails, so the loop runs in order; `create` then drops its results.
// expect: stale-host x
#include <stdio.h>
static void crossing(double *x, int n, int m) {
#pragma acc parallel loop auto create(x[0:40])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x[i * m + j] = i + 1;
}
int main(void) {
  static double a[40];
  crossing(a, 6, 2);
  printf("%g\n", a[4]);
}
