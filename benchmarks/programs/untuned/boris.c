// Pushes ions through a magnetic mirror by Boris's rotation, with the field interpolated along its axis.
#include <stdio.h>
#include <stdlib.h>
#include "../clock.h"

typedef struct { double x, y, z, vx, vy, vz; } Ion;

int main(void) {
  int n = 8000000, cells = 1024, substeps = 4, rounds = 60;
  double dt = 0.05;
  Ion *ions = malloc(n * sizeof *ions);
  double *field = malloc((cells + 1) * sizeof *field);
  for (int c = 0; c <= cells; c++) field[c] = 1 + 8 * (c / (double)cells - 0.5) * (c / (double)cells - 0.5);
  for (int i = 0; i < n; i++)
    ions[i] = (Ion){i % 19 * 0.1, i % 23 * 0.1, cells * (0.1 + 0.8 * (i * 2654435761u >> 12) / 1048576),
                    i % 29 * 0.1 - 1.4, i % 31 * 0.1 - 1.5, i % 37 * 0.1 - 1.83};
  double start = 0, seconds;
#pragma acc data copy(ions[0:n]) copyin(field[0:cells + 1])
  {
    for (int round = 0; round <= rounds; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        Ion p = ions[i];
        for (int s = 0; s < substeps; s++) {
          int c = (int)p.z;
          c = c < 0 ? 0 : c >= cells ? cells - 1 : c;
          double slope = field[c + 1] - field[c];
          double tx = -0.25 * dt * slope * p.x, ty = -0.25 * dt * slope * p.y;
          double tz = 0.5 * dt * (field[c] + slope * (p.z - c));
          double scale = 2 / (1 + tx * tx + ty * ty + tz * tz);
          double ux = p.vx + p.vy * tz - p.vz * ty;
          double uy = p.vy + p.vz * tx - p.vx * tz;
          double uz = p.vz + p.vx * ty - p.vy * tx;
          p.vx += scale * (uy * tz - uz * ty);
          p.vy += scale * (uz * tx - ux * tz);
          p.vz += scale * (ux * ty - uy * tx);
          p.x += dt * p.vx, p.y += dt * p.vy, p.z += dt * p.vz;
        }
        ions[i] = p;
      }
    }
    seconds = now() - start;
  }
  double check = 0;
  for (int i = 0; i < n; i++) {
    Ion p = ions[i];
    check += (p.x * p.x + 2 * p.y * p.y + p.z / cells + p.vx * p.vx + p.vy + p.vz * p.vz) * (1 + i % 13);
  }
  printf("boris seconds %.6f check %.9e\n", seconds, check);
}
