// expect: out-of-bounds a Write `a[0:n*m]` in place of `a[0:n]`
#include <stdio.h>
#include <stdlib.h>
int main(void) {
  int n = 20, m = 10;
  double *a = calloc(n*m, sizeof *a);
#pragma acc enter data create(a[0:n])
#pragma acc parallel loop collapse(2) present(a)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] = i + j;
#pragma acc exit data copyout(a[0:n])
  printf("%g\n", a[150]);
}
