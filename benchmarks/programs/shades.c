/* Counting an image's pixels into 256 bins with atomics. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(void) {
  int n = 100000000, *counts = calloc(256, sizeof *counts);
  unsigned char *pixels = malloc(n);
  for (int i = 0; i < n; i++) pixels[i] = i * 2654435761u >> 24;
  double start = 0, stop;
#pragma acc data copyin(pixels[0:n]) copy(counts[0:256])
  {
    for (int round = 0; round <= 10; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
#pragma acc atomic update
        counts[pixels[i]]++;
      }
    }
    stop = now();
  }
  printf("shades seconds %.6f check %d\n", stop - start, counts[1] + 2 * counts[255]);
}
