// The host sets a boundary value; updating the whole array would undo the device's work.
// expect: stale-device a
#include <stdio.h>
#include <stdlib.h>
int main() {
  int n = 1000;
  double *a = calloc(n, 8), *b = calloc(n, 8);
#pragma acc data copy(a[0 : n]) create(b[0 : n])
  for (int t = 0; t < 3; t++) {
    a[0] = t + 8;
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) a[i] = b[i];
  }
  printf("%g\n", a[1]);
}
