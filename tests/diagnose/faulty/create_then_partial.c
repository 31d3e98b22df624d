// `create` drops the results, and `copyout` would spoil the edges.
// expect: stale-host a
#include <stdio.h>
#include <stdlib.h>
int main() {
  int n = 1000;
  double *a = calloc(n, 8);
#pragma acc data create(a[0 : n])
  {
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) a[i] = i;
  }
  printf("%g %g\n", a[5], a[0]);
}
