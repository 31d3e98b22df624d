// A callee reads the old copy.
// expect: stale-host a
#include <stdio.h>
#include <stdlib.h>
void show(double *a) { printf("%g\n", a[5]); }
int main() {
  int n = 1000;
  double *a = calloc(n, 8);
#pragma acc data copy(a[0 : n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] += 1;
    show(a);
  }
}
