/* laplace.c in OpenMP. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(int argc, char **argv) {
  int n = argc > 1 ? atoi(argv[1]) : 4096, sweeps = argc > 2 ? atoi(argv[2]) : 1000;
  double *restrict u = malloc(sizeof(double) * n * n), *restrict v = malloc(sizeof(double) * n * n);
  for (int k = 0; k < n * n; k++) u[k] = v[k] = (k % 97) / 97.0;
  double change = 0, start, stop;
#pragma omp target data map(tofrom:u[0:n*n]) map(to:v[0:n*n])
  {
    start = now();
    for (int s = 0; s < sweeps; s++) {
      change = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max:change)
      for (int r = 1; r < n - 1; r++) {
        for (int c = 1; c < n - 1; c++) {
          v[r*n+c] = 0.25 * (u[r*n+c-1] + u[r*n+c+1] + u[(r-1)*n+c] + u[(r+1)*n+c]);
          change = fmax(change, fabs(v[r*n+c] - u[r*n+c]));
        }
      }
#pragma omp target teams distribute parallel for collapse(2)
      for (int r = 1; r < n - 1; r++) {
        for (int c = 1; c < n - 1; c++) u[r*n+c] = v[r*n+c];
      }
    }
    stop = now();
  }
  printf("laplace_openmp seconds %.6f check %.6e\n", stop - start, change);
}
