// expect: stale-device a Run the loop of line 10 on the device
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 6;
  double *a = calloc(n * n, sizeof *a), *u = a;
#pragma acc data copy(a[0:n * n])
  for (int step = 1; step <= 3; step++) {
    for (int i = 0; i < n; i++) u[i * n] = step;
#pragma acc parallel loop collapse(2)
    for (int i = 0; i < n; i++)
      for (int j = 1; j < n; j++) a[i * n + j] += a[i * n];
  }
  printf("%g %g\n", a[2 * n + 3], a[n]);
}
