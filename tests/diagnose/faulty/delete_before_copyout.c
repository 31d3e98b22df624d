// `delete` drops the results, so the `copyout` after it does nothing.
// expect: stale-host c
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 500;
  double *c = calloc(n, sizeof *c);
#pragma acc enter data create(c[0:n])
#pragma acc parallel loop present(c[0:n])
  for (int i = 0; i < n; i++) c[i] = 2 * i;
#pragma acc exit data delete(c[0:n])
#pragma acc exit data copyout(c[0:n])
  printf("%g\n", c[n - 1]);
}
