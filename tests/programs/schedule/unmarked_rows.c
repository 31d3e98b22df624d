// Inner loops with no directive, which are independent only where their arrays do not overlap.
#include <stdio.h>
#include <stdlib.h>

static void shift(int rows, int n, const int *from, int *to) {
#pragma acc parallel loop present(from[0:rows*n], to[0:rows*n])
  for (int r = 0; r < rows; r++) {
    int most = 0;
    for (int c = 0; c < n - 1; c++)
      if (from[r * n + c] > most) most = from[r * n + c];
    for (int c = 0; c < n - 1; c++) to[r * n + c] = (from[r * n + c] + most) % 1000;
  }
}

static void convolve(int images, const int *in, int *out) {
#pragma acc parallel loop present(in[0:images*1600], out[0:images*1600])
  for (int image = 0; image < images; image++) {
    const int *own = in + image * 1600;
    for (int y = 0; y < 38; y++)
      for (int x = 0; x < 38; x++)
        out[image * 1600 + y * 40 + x + 1] = (own[y * 40 + x] + 2 * own[(y + 2) * 40 + x + 2]) % 1000;
  }
}

// Each trip has an array of another length.
static void suffixes(int rows, int n, int *a) {
#pragma acc parallel loop present(a[0:rows*n])
  for (int r = 0; r < rows; r++)
    for (int k = n - 1; k >= 0; k -= 3) {
      int rest[2 * (n - k)];
      for (int c = k; c < n; c++) rest[2 * (c - k)] = rest[2 * (c - k) + 1] = a[r * n + c];
      for (int c = k; c < n; c++) a[r * n + c] = (rest[2 * (n - 1 - c) + 1] + c) % 1000;
    }
}

int main(void) {
  enum { SIZE = 480001 };
  int *a = malloc(SIZE * sizeof *a), *b = calloc(SIZE, sizeof *b);
  for (int k = 0; k < SIZE; k++) a[k] = k * 2654435761u >> 23;
  for (int turn = 0; turn < 7; turn++) {
#pragma acc data copy(a[0:SIZE], b[0:SIZE])
    switch (turn) {
      case 0: shift(400, 1200, a, b); break;
      case 1: shift(400, 1200, a, a); break;
      case 2: shift(400, 1200, a, a + 1); break; // each element now follows from the one before
      case 3: shift(3, 160000, b, a); break;
      case 4: convolve(300, a, b); break;
      case 5: convolve(300, a, a); break;
      default: suffixes(5000, 47, a);
    }
    unsigned long hash = 0;
    for (int k = 0; k < SIZE; k++) hash = hash * 31 + a[k] + 3 * b[k];
    printf("%lu\n", hash % 1000003);
  }
}
