// Laplace's equation in OpenMP target.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#pragma omp declare target
static const double quarter = 0.25;
double mean(double a, double b, double c, double d) { return quarter * (a + b + c + d); }
#pragma omp end declare target

int main(void) {
  const int n = 40, m = 30;
  double *u = calloc(n * m, sizeof *u), *next = calloc(n * m, sizeof *next), error = 1;
  for (int j = 0; j < n; j++) u[j * m] = 1;
  int sweeps = 0;
#pragma omp target data map(tofrom: u[0:n * m]) map(alloc: next[0:n * m])
  while (error > 2e-3) {
    error = 0;
#pragma omp target teams distribute parallel for collapse(2) reduction(max: error)
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < m - 1; i++) {
        int at = j * m + i;
        next[at] = mean(u[at - 1], u[at + 1], u[at - m], u[at + m]);
        error = fmax(error, fabs(next[at] - u[at]));
      }
#pragma omp target
#pragma omp teams distribute num_teams(7)
    for (int j = 1; j < n - 1; j++) {
#pragma omp parallel for simd schedule(static)
      for (int i = 1; i < m - 1; i++) u[j * m + i] = next[j * m + i];
    }
    sweeps++;
  }
  printf("%d %.6f %.6f\n", sweeps, error, u[20 * m + 3]);
  return 0;
}
