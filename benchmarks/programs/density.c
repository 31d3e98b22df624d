/* The density at each particle of a smoothed fluid, from the particles in the 27 cells around it. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

static float uniform(unsigned *seed) {
  *seed = *seed * 1664525u + 1013904223u;
  return (*seed >> 22) / 1024.0f;
}

int main(void) {
  int side = 60, cells = side * side * side, n = 0;
  int *first = malloc((cells + 1) * sizeof *first);
  for (int c = 0; c <= cells; c++) first[c] = n, n += 5 + (c * 2654435761u >> 29);
  n = first[cells];
  float *x = malloc(n * sizeof *x), *y = malloc(n * sizeof *y), *z = malloc(n * sizeof *z);
  float *density = malloc(n * sizeof *density);
  unsigned seed = 1;
  /* The particles are sorted by cell, and a cell is as wide as a particle's reach. */
  for (int c = 0; c < cells; c++)
    for (int p = first[c]; p < first[c + 1]; p++) {
      x[p] = c % side + uniform(&seed);
      y[p] = c / side % side + uniform(&seed);
      z[p] = c / side / side + uniform(&seed);
    }
  double start = 0, stop, all = 0;
#pragma acc data copyin(first[0:cells+1], x[0:n], y[0:n], z[0:n]) copyout(density[0:n])
  {
    for (int round = 0; round <= 30; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int p = 0; p < n; p++) {
        int cx = x[p], cy = y[p], cz = z[p];
        float sum = 0;
        for (int k = cz - 1; k <= cz + 1; k++)
          for (int j = cy - 1; j <= cy + 1; j++)
            for (int i = cx - 1; i <= cx + 1; i++) {
              if (i < 0 || i >= side || j < 0 || j >= side || k < 0 || k >= side) continue;
              int c = (k * side + j) * side + i;
              for (int q = first[c]; q < first[c + 1]; q++) {
                float dx = x[p] - x[q], dy = y[p] - y[q], dz = z[p] - z[q];
                float overlap = 1 - (dx * dx + dy * dy + dz * dz);
                if (overlap > 0) sum += overlap * overlap * overlap;
              }
            }
        density[p] = 1.5667f * sum; /* 315 / (64 pi) */
      }
    }
    stop = now();
  }
  for (int p = 0; p < n; p++) all += (double)density[p] * (1 + p % 3);
  printf("density seconds %.6f check %.8e\n", stop - start, all);
}
