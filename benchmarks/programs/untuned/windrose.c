// Counts wind readings by compass octant and by speed, and counts the gusts in each octant.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "../clock.h"

enum { OCTANTS = 8, SPEEDS = 32 };

int main(void) {
  int n = 40000000, rounds = 100;
  float *east = malloc(n * sizeof *east), *north = malloc(n * sizeof *north), gust = 18;
  unsigned rose[OCTANTS][SPEEDS] = {{0}}, gusts[OCTANTS] = {0}, seed = 1;
  for (int i = 0; i < n; i++) {
    seed = seed * 1664525 + 1013904223;
    east[i] = ((int)(seed >> 24) + (int)(seed >> 16 & 255) - 200) / 16.0f;
    seed = seed * 1664525 + 1013904223;
    north[i] = ((int)(seed >> 24) + (int)(seed >> 16 & 255) - 240) / 16.0f;
  }
  double start = 0, seconds;
#pragma acc data copyin(east[0:n], north[0:n]) copy(rose, gusts)
  {
    for (int round = 0; round <= rounds; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        float u = east[i], v = north[i], speed = sqrtf(u * u + v * v);
        int octant = 4 * (v < 0) + 2 * (u < 0) + (fabsf(u) < fabsf(v));
        int bin = (int)speed;
        if (bin >= SPEEDS) bin = SPEEDS - 1;
#pragma acc atomic update
        rose[octant][bin]++;
        if (speed > gust) {
#pragma acc atomic update
          gusts[octant]++;
        }
      }
    }
    seconds = now() - start;
  }
  long long check = 0;
  for (int o = 0; o < OCTANTS; o++) {
    check += (long long)gusts[o] * (o + 1);
    for (int s = 0; s < SPEEDS; s++) check += (long long)rose[o][s] * (1 + o * SPEEDS + s);
  }
  printf("windrose seconds %.6f check %lld\n", seconds, check);
}
