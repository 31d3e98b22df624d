/* Moving particles that are kept as an array of structs. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

typedef struct { float x, y, vx, vy; } Particle;

int main(void) {
  int n = 20000000;
  Particle *p = malloc(n * sizeof *p);
  for (int i = 0; i < n; i++) p[i] = (Particle){i % 5, i % 7, i % 3, 1};
  double start = 0, stop;
#pragma acc data copy(p[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        p[i].vx += 0.25f;
        p[i].vy -= 0.5f;
        p[i].x += 0.5f * p[i].vx;
        p[i].y += 0.5f * p[i].vy;
      }
    }
    stop = now();
  }
  double all = 0;
  for (int i = 0; i < n; i++) all += p[i].x - p[i].y;
  printf("particles seconds %.6f check %.0f\n", stop - start, all);
}
