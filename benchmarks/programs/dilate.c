/* The brightest byte in each 5 x 5 window of an image, whose edges are repeated. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

static void dilate(const unsigned char *in, unsigned char *out, int width, int height) {
#pragma acc parallel loop collapse(2) present(in, out)
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int most = 0;
      for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
          int row = y + dy < 0 ? 0 : y + dy >= height ? height - 1 : y + dy;
          int column = x + dx < 0 ? 0 : x + dx >= width ? width - 1 : x + dx;
          if (in[row * width + column] > most) most = in[row * width + column];
        }
      out[y * width + x] = most;
    }
}

int main(void) {
  int width = 6000, height = 4000, n = width * height;
  unsigned char *in = malloc(n), *out = malloc(n);
  for (int k = 0; k < n; k++) in[k] = 1u * k * k * 2654435761u >> 24;
  double start = 0, stop;
#pragma acc data copyin(in[0:n]) copyout(out[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
      dilate(in, out, width, height);
    }
    stop = now();
  }
  long all = 0;
  for (int k = 0; k < n; k++) all += out[k];
  printf("dilate seconds %.6f check %ld\n", stop - start, all);
}
