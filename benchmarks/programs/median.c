/* A 3 x 3 median filter on 16-bit pixels, which sorts a small private array. */
#include <stdio.h>
#include "clock.h"
#define W 5002
#define H 4002

static unsigned short in[H][W], out[H][W];

int main(void) {
  for (int y = 0; y < H; y++)
    for (int x = 0; x < W; x++) in[y][x] = (y * W + x) * 2654435761u >> 20;
  double start = 0, stop;
#pragma acc data copyin(in) copy(out)
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop collapse(2)
      for (int y = 1; y < H - 1; y++)
        for (int x = 1; x < W - 1; x++) {
          int window[9], count = 0;
          for (int dy = -1; dy <= 1; dy++)
            for (int dx = -1; dx <= 1; dx++) window[count++] = in[y + dy][x + dx];
          for (int i = 0; i < 5; i++)
            for (int j = i + 1; j < 9; j++)
              if (window[j] < window[i]) {
                int larger = window[i];
                window[i] = window[j];
                window[j] = larger;
              }
          out[y][x] = window[4];
        }
    }
    stop = now();
  }
  long all = 0;
  for (int y = 0; y < H; y++)
    for (int x = 0; x < W; x++) all += out[y][x];
  printf("median seconds %.6f check %ld\n", stop - start, all);
}
