// A long search around each pixel of an image, through a window that is clamped at the edges.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int width = 1003, height = 779, shifts = 9, n = width * height;
  unsigned char *image = malloc(n), *found = malloc(n);
  for (int k = 0; k < n; k++) image[k] = 1u * k * k * 2654435761u >> 25;
#pragma acc parallel loop collapse(2) copyin(image[0:n]) copyout(found[0:n])
  for (int y = 0; y < height; y++)
    for (int x = 0; x < width; x++) {
      int least = 1000, best = 0, up = y > 0 ? y - 1 : 0;
      for (int shift = 1; shift <= shifts; shift++) {
        int sum = abs(image[up * width + x] - image[y * width + (x + shift) % width]);
        if (sum < least) least = sum, best = shift;
      }
      found[y * width + x] = best;
    }
  long sum = 0;
  for (int k = 0; k < n; k++) sum += found[k] * (k % 13 + 1);
  printf("%ld\n", sum);
}
