/* A lattice gas on a periodic hexagonal lattice: a site has one bit for each of six directions. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

/* The lattice is sheared into a rectangle, so two of a site's neighbours are diagonal ones. */
static void step(const unsigned char *in, unsigned char *out, const unsigned char *rule, int width, int height) {
#pragma acc parallel loop collapse(2) present(in[0:width*height], out[0:width*height], rule[0:64])
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int west = x == 0 ? width - 1 : x - 1, east = x == width - 1 ? 0 : x + 1;
      int south = y == 0 ? height - 1 : y - 1, north = y == height - 1 ? 0 : y + 1;
      int arrived = (in[y * width + west] & 1) | (in[south * width + x] & 2) | (in[south * width + east] & 4) |
                    (in[y * width + east] & 8) | (in[north * width + x] & 16) | (in[north * width + west] & 32);
      out[y * width + x] = rule[arrived];
    }
}

int main(void) {
  int width = 8192, height = 6000, n = width * height;
  unsigned char *sites = malloc(n), *next = malloc(n), left[64], right[64];
  for (int k = 0; k < n; k++) sites[k] = 1u * k * k * 2654435761u >> 26;
  /* Two particles that meet head on, or three that meet evenly, turn by a sixth of a circle. */
  for (int s = 0; s < 64; s++) {
    int collide = s == 9 || s == 18 || s == 36 || s == 21 || s == 42;
    left[s] = collide ? (s << 1 | s >> 5) & 63 : s;
    right[s] = collide ? (s >> 1 | s << 5) & 63 : s;
  }
  double start = 0, stop;
#pragma acc data copy(sites[0:n]) create(next[0:n]) copyin(left, right)
  {
    for (int round = 0; round <= 100; round++) {
      if (round == 1) start = now();
      step(sites, next, left, width, height);
      step(next, sites, right, width, height);
    }
    stop = now();
  }
  long all = 0;
  for (int k = 0; k < n; k++) all += sites[k] * (1 + k % 13);
  /* The remainder is small enough for one wrong site to show. */
  printf("gas seconds %.6f check %ld\n", stop - start, 1 + all % 9973);
}
