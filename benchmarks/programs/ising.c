/* The Ising model on a periodic lattice, updated like a chequerboard. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

#pragma acc routine seq
static float uniform(unsigned seed) {
  seed = (seed ^ seed >> 16) * 0x7FEB352Du;
  seed = (seed ^ seed >> 15) * 0x846CA68Bu;
  return (seed >> 8) / 16777216.0f;
}

static void sweep(signed char *spin, int n, int colour, unsigned seed, const float *chance) {
#pragma acc parallel loop collapse(2) present(spin, chance)
  for (int i = 0; i < n; i++)
    for (int half = 0; half < n / 2; half++) {
      int j = 2 * half + (i + colour) % 2;
      int near = spin[(i + 1) % n * n + j] + spin[(i + n - 1) % n * n + j] +
                 spin[i * n + (j + 1) % n] + spin[i * n + (j + n - 1) % n];
      if (uniform(seed + i * n + j) < chance[(spin[i * n + j] * near + 4) / 2]) spin[i * n + j] *= -1;
    }
}

int main(void) {
  int n = 6000;
  signed char *spin = malloc(n * n);
  float chance[5] = {1, 1, 1, 0.17f, 0.03f};
  for (int k = 0; k < n * n; k++) spin[k] = k % 5 ? 1 : -1;
  double start = 0, stop;
#pragma acc data copy(spin[0:n*n]) copyin(chance)
  {
    for (int round = 0; round <= 100; round++) {
      if (round == 1) start = now();
      sweep(spin, n, round % 2, round * 40000000u, chance);
    }
    stop = now();
  }
  long all = 0;
  for (int k = 0; k < n * n; k++) all += spin[k];
  printf("ising seconds %.6f check %ld\n", stop - start, all);
}
