// expect: out-of-bounds a Write `a[0:n*m]` in place of `a[0:n]`
#include <stdio.h>
void fill(double *a, int n, int m) {
#pragma acc parallel loop copyout(a[0:n])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i * m + j] = i + j;
}
int main(void) {
  double a[200];
  fill(a, 20, 10);
  printf("%g\n", a[150]);
}
