/* An acoustic wave, to eighth order in space: a 25-point stencil on flat arrays. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"
#define R 4

static void step(int nx, int ny, int nz, const float *c, const float *speed, const float *u, float *v) {
  int plane = nx * ny;
#pragma acc parallel loop collapse(3) present(c, speed, u, v)
  for (int z = R; z < nz - R; z++)
    for (int y = R; y < ny - R; y++)
      for (int x = R; x < nx - R; x++) {
        int at = z * plane + y * nx + x;
        float sum = c[0] * u[at];
        for (int r = 1; r <= R; r++)
          sum += c[r] * (u[at + r] + u[at - r] + u[at + r * nx] + u[at - r * nx] + u[at + r * plane] + u[at - r * plane]);
        v[at] = 2 * u[at] - v[at] + speed[at] * sum;
      }
}

int main(void) {
  int nx = 328, ny = 264, nz = 248, n = nx * ny * nz;
  float c[R + 1] = {-8.541667f, 1.6f, -0.2f, 0.025397f, -0.001786f};
  float *u = malloc(n * sizeof *u), *v = malloc(n * sizeof *v), *speed = malloc(n * sizeof *speed);
  for (int k = 0; k < n; k++) u[k] = v[k] = k % 13, speed[k] = 0.02f + 0.01f * (k % 3);
  double start = 0, stop;
#pragma acc data copyin(c, speed[0:n], v[0:n]) copy(u[0:n])
  {
    for (int round = 0; round <= 25; round++) {
      if (round == 1) start = now();
      step(nx, ny, nz, c, speed, u, v);
      step(nx, ny, nz, c, speed, v, u);
    }
    stop = now();
  }
  double all = 0;
  for (int k = 0; k < n; k++) all += u[k] * u[k];
  printf("seismic seconds %.6f check %.7e\n", stop - start, all);
}
