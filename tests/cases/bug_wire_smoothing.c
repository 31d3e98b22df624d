// expect: race smooth 9
#include <stdio.h>
#include <stdlib.h>

static void relax(int n, double *smooth, const double *rough) {
#pragma acc parallel loop present(smooth[0:n], rough[0:n])
  for (int k = 1; k < n - 1; k++) {
    double around = rough[k - 1] + rough[k + 1];
    smooth[k] = around / 2;
  }
}

int main(void) {
  int n = 2000;
  double *wire = malloc(n * sizeof *wire);
  for (int k = 0; k < n; k++) wire[k] = k % 13;
#pragma acc data copy(wire[0:n])
  relax(n, wire, wire);
  printf("middle %g\n", wire[n / 2]);
  return 0;
}
