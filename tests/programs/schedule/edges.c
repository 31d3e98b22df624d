/* Stencils whose rows wrap round, are clamped or are left out at the edges. */
#include <stdio.h>
#include <stdlib.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static void run(int h, int w, int period) {
  int n = h * w;
  short *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b);
  for (int k = 0; k < n; k++) a[k] = k * 2654435761u >> 24;
#pragma acc data copyin(a[0:n]) copy(b[0:n])
  {
#pragma acc parallel loop collapse(2)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++)
        for (int dy = -2; dy <= 2; dy++)
          b[y * w + x] += dy * a[(y + dy + h) % h * w + (x + 1) % w] + y % period + (y - 1) % h;
#pragma acc parallel loop collapse(2)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        int up = y - 3, down = MIN(y + 1, h - 1), moved = y;
        if (up < 0) up = 0;
        if (x % 2) moved = 0;
        b[y * w + x] += a[up * w + x] - a[down * w + x] + a[MAX(moved - 1, 0) * w] + (y == h - 17);
      }
#pragma acc parallel loop collapse(2)
    for (int y = 1; y < h; y++)
      for (int x = 0; x < w; x++) {
        int sum = 0, row = y;
        for (int dy = 1; dy >= -1; dy--) {
          if (y + dy < h && x > 0) sum += a[(y + dy) * w + x - 1];
          if (row >= 20) sum++;
          row -= 9;
        }
        if (20 > y || y != h - 1) b[y * w + x] += sum;
      }
#pragma acc parallel loop collapse(2)
    for (int y = 0; y < h; y++)
      for (int x = 0; x < w; x++) {
        int sum = 0;
        for (int dy = -1; dy <= 1; dy++)
          for (int dx = -2; dx <= 2; dx++) {
            int row = MIN(MAX(y + dy, 0), h - 1), column = x + dx;
            if (column >= 0 && column < w) sum += (dx + 3) * a[row * w + column];
          }
        b[y * w + x] += sum;
      }
  }
  unsigned hash = 0;
  for (int k = 0; k < n; k++) hash = hash * 31 + b[k];
  printf("%u\n", hash);
  free(a), free(b);
}

int main(void) { run(601, 307, 5), run(64, 2203, 64), run(9, 17001, 2); }
