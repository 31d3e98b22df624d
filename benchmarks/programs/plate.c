/* The vibration of a clamped plate: the biharmonic operator is a 13-point stencil. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

/* Overwrites the heights of the step before with those of the step after. */
static void advance(const double *restrict u, double *restrict other, int n, double stiffness) {
#pragma acc parallel loop collapse(2) present(u[0:n*n], other[0:n*n])
  for (int y = 2; y < n - 2; y++)
    for (int x = 2; x < n - 2; x++) {
      int at = y * n + x;
      double sides = u[at - 1] + u[at + 1] + u[at - n] + u[at + n];
      double corners = u[at - n - 1] + u[at - n + 1] + u[at + n - 1] + u[at + n + 1];
      double beyond = u[at - 2] + u[at + 2] + u[at - 2 * n] + u[at + 2 * n];
      other[at] = 2 * u[at] - other[at] - stiffness * (20 * u[at] - 8 * sides + 2 * corners + beyond);
    }
}

int main(void) {
  int n = 4000;
  double *u = calloc(n * n, sizeof *u), *v = calloc(n * n, sizeof *v);
  for (int y = 2; y < n - 2; y++)
    for (int x = 2; x < n - 2; x++) u[y * n + x] = v[y * n + x] = (x + 3 * y) % 19 - 9;
  double start = 0, stop, all = 0;
#pragma acc data copy(u[0:n*n]) copyin(v[0:n*n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
      advance(u, v, n, 0.04);
      advance(v, u, n, 0.04);
    }
    stop = now();
  }
  for (int k = 0; k < n * n; k++) all += u[k] * u[k];
  printf("plate seconds %.6f check %.8e\n", stop - start, all);
}
