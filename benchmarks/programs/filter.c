/* A 5 x 5 filter with a table of weights. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(void) {
  int width = 6004, height = 4004, n = width * height;
  float *in = malloc(n * sizeof *in), *out = calloc(n, sizeof *out), weights[5][5];
  for (int k = 0; k < n; k++) in[k] = k % 7;
  for (int k = 0; k < 25; k++) weights[k / 5][k % 5] = k % 3;
  double start = 0, stop;
#pragma acc data copyin(in[0:n], weights) copy(out[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop collapse(2)
      for (int y = 2; y < height - 2; y++)
        for (int x = 2; x < width - 2; x++) {
          float sum = 0;
          for (int dy = -2; dy <= 2; dy++)
            for (int dx = -2; dx <= 2; dx++)
              sum += weights[dy + 2][dx + 2] * in[(y + dy) * width + x + dx];
          out[y * width + x] = sum;
        }
    }
    stop = now();
  }
  double all = 0;
  for (int k = 0; k < n; k++) all += out[k];
  printf("filter seconds %.6f check %.0f\n", stop - start, all);
}
