/* Nests that are large enough for a GPU's threads to take several iterations each. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { float x, y, z, w; } Point;

static unsigned digest(const int *values, int n) {
  unsigned hash = 0;
  for (int k = 0; k < n; k++) hash = hash * 31 + values[k];
  return hash;
}

static void stencils(int nz, int ny, int nx) {
  int n = nz * ny * nx, *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b);
  for (int k = 0; k < n; k++) a[k] = k % 1009;
#pragma acc parallel loop collapse(3) copyin(a[0:n]) copy(b[0:n])
  for (int k = 2; k < nz - 1; k++)
    for (int j = ny - 2; j > 0; j--)
      for (int i = 2; i < nx - 1; i++)
        b[(k * ny + j) * nx + i] += a[((k - 1) * ny + j) * nx + i] + 2 * a[((k + 1) * ny + j - 1) * nx + i - 2] -
                                    a[nx * (j + 1 + ny * k) + i + 1] + a[((k - 2) * ny + j) * nx + i];
  int rows = nz * ny, inner = nx - 2;
#pragma acc parallel loop collapse(2) copyin(b[0:n]) copy(a[0:n])
  for (int r = 1; r < rows - 1; r += 2)
    for (int c = 0; c < inner; c++) {
      const int weights[3] = {3, -1, 2};
      int sum = 0;
      for (int dr = -1; dr <= 1; dr++)
        for (int dc = 0; dc < 3; dc++) sum += weights[dc] * b[(r + dr) * (inner + 2) + c + dc];
      a[r * nx + c] = sum;
    }
#pragma acc parallel loop collapse(2) copyin(a[0:n]) copy(b[0:n])
  for (long r = 1; r < rows - 1; r++)
    for (int c = 1; c <= inner; c++)
      for (int dr = -1; dr <= 1; dr++) b[r * nx + c] += dr * a[(r - dr) * (inner + 2) + c - dr];
  printf("%u %u\n", digest(a, n), digest(b, n));
  free(a), free(b);
}

/* Each iteration has small arrays of its own; and then rows are too short for a warp. */
static void windows(int rows, int columns) {
  int n = rows * columns, *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b), sorted[5];
  long all = 0;
  for (int k = 0; k < n; k++) a[k] = k * 2654435761u >> 20;
#pragma acc parallel loop collapse(2) private(sorted) copyin(a[0:n]) copy(b[0:n])
  for (int r = 2; r < rows - 2; r++)
    for (int c = 0; c < columns; c++) {
      int ends[2] = {r};
      for (int d = 0; d < 5; d++) sorted[d] = a[(r + d - 2) * columns + c];
      for (int i = 0; i < 3; i++)
        for (int j = i + 1; j < 5; j++)
          if (sorted[j] < sorted[i]) ends[1] = sorted[i], sorted[i] = sorted[j], sorted[j] = ends[1];
      b[r * columns + c] = sorted[2] + ends[c % 2];
    }
#pragma acc parallel loop collapse(2) reduction(+:all) copy(b[0:n])
  for (int r = 0; r < n / 7; r++)
    for (int c = 0; c < 7; c++) all += b[r * 7 + c] += c;
  printf("%u %ld\n", digest(b, n), all);
  free(a), free(b);
}

/* The points start `skip` floats into their block, which decides how they are aligned. */
static void points(int n, int skip) {
  float *block = malloc((4 * n + skip) * sizeof *block);
  Point *p = (Point *)(block + skip);
  for (int i = 0; i < n; i++) p[i] = (Point){i % 3, i % 5, i % 7, 0};
  int sums[9], length = 1003;
#pragma acc data copy(block[0:4*n+skip])
  {
#pragma acc parallel loop present(p[0:n])
    for (int i = 0; i < n; i++) p[i].w += p[i].x * p[i].y - p[i].z;
#pragma acc parallel loop gang vector_length(32) present(p[0:n]) copyout(sums)
    for (int r = 0; r < 9; r++) {
      int sum = 0;
#pragma acc loop vector reduction(+:sum)
      for (int i = 0; i < length; i++) sum += p[r * length + i].w + p[r * length + i].y;
      sums[r] = sum;
    }
  }
  long all = 0;
  for (int i = 0; i < n; i++) all += p[i].w;
  printf("%ld %u\n", all, digest(sums, 9));
  free(block);
}

int main(void) {
  stencils(135, 103, 157);
  stencils(7, 1001, 301);
  points(600011, 0);
  points(600011, 1);
  windows(611, 307);
}
