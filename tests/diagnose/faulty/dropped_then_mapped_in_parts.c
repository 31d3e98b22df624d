// expect: stale-host from knows it as `x`
#include <stdio.h>

static void number(double *x, int n) {
#pragma acc parallel loop create(x[0:n])
  for (int i = 0; i < n; i++) x[i] = i;
}

static void shift(double *to, const double *from, int n) {
#pragma acc parallel loop copyout(to[0:n]) copyin(from[0:n])
  for (int i = 0; i < n; i++) to[i] = from[i];
}

int main(void) {
  static double a[80];
  number(a, 80);
  shift(a, a + 40, 30);
  printf("%g\n", a[6]);
}
