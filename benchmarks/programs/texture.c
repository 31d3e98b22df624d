/* The texture of an image: how often each grey level lies beside, and above, each other level. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"
#define LEVELS 32

static int beside[LEVELS][LEVELS], above[LEVELS][LEVELS];

int main(void) {
  int width = 8000, height = 6000, n = width * height;
  unsigned char *image = malloc(n);
  for (int y = 0, k = 0; y < height; y++)
    for (int x = 0; x < width; x++, k++) image[k] = x / 9 + y / 5 + (1u * k * k * 2654435761u >> 26);
  double start = 0, stop, all = 0;
#pragma acc data copyin(image[0:n]) copyout(beside, above)
  {
    for (int round = 0; round <= 150; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop collapse(2)
      for (int a = 0; a < LEVELS; a++)
        for (int b = 0; b < LEVELS; b++) beside[a][b] = above[a][b] = 0;
#pragma acc parallel loop collapse(2)
      for (int y = 0; y < height - 1; y++)
        for (int x = 0; x < width - 1; x++) {
          int own = image[y * width + x] / 8;
          int right = image[y * width + x + 1] / 8, below = image[(y + 1) * width + x] / 8;
#pragma acc atomic update
          beside[own][right]++;
#pragma acc atomic update
          above[own][below]++;
        }
    }
    stop = now();
  }
  for (int a = 0; a < LEVELS; a++)
    for (int b = 0; b < LEVELS; b++) all += (beside[a][b] + 2.0 * above[a][b]) * (1 + (a - b) * (a - b) + a);
  printf("texture seconds %.6f check %.0f\n", stop - start, all);
}
