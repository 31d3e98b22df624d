/* Particles that drift with a flow, which is interpolated from a grid. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"
#define SIDE 512

static float u[SIDE + 1][SIDE + 1], v[SIDE + 1][SIDE + 1];

int main(void) {
  int n = 16000000;
  float *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y), dt = 0.01f;
  for (int j = 0; j <= SIDE; j++)
    for (int i = 0; i <= SIDE; i++) u[j][i] = (SIDE / 2 - j) / 64.0f, v[j][i] = (i - SIDE / 2) / 64.0f;
  for (int p = 0; p < n; p++) x[p] = 131 + p % 4000 * 0.0625f, y[p] = 131 + p / 4000 * 0.0625f;
  double start = 0, stop, all = 0;
#pragma acc data copyin(u, v) copy(x[0:n], y[0:n])
  {
    for (int step = 0; step <= 100; step++) {
      if (step == 1) start = now();
#pragma acc parallel loop
      for (int p = 0; p < n; p++) {
        int i = x[p], j = y[p];
        float a = x[p] - i, b = y[p] - j;
        x[p] += dt * ((1 - b) * ((1 - a) * u[j][i] + a * u[j][i + 1]) + b * ((1 - a) * u[j + 1][i] + a * u[j + 1][i + 1]));
        y[p] += dt * ((1 - b) * ((1 - a) * v[j][i] + a * v[j][i + 1]) + b * ((1 - a) * v[j + 1][i] + a * v[j + 1][i + 1]));
      }
    }
    stop = now();
  }
  for (int p = 0; p < n; p++) all += (double)x[p] * x[p] + y[p] * (p % 3);
  printf("tracers seconds %.6f check %.7e\n", stop - start, all);
}
