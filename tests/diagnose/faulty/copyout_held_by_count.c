// The second `enter data` keeps the `copyout` from copying.
// expect: stale-host a copied nothing
#include <stdio.h>
static void square(double *a, int n) {
#pragma acc parallel loop copy(a[0:n])
  for (int i = 0; i < n; i++) a[i] = i * i;
}
int main(void) {
  static double a[100];
#pragma acc enter data copyin(a)
#pragma acc enter data copyin(a)
  square(a, 100);
#pragma acc exit data copyout(a)
  printf("%g\n", a[9]);
}
