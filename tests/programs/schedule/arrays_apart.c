/* Loads that follow stores, through pointers that are apart and through pointers that are not. */
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 1103, COLUMNS = 1021, N = ROWS * COLUMNS };

static unsigned digest(const int *values, int n) {
  unsigned hash = 0;
  for (int k = 0; k < n; k++) hash = hash * 31 + values[k];
  return hash;
}

static void twice(int *a, const int *b, int *c, int rows, int columns) {
#pragma acc parallel loop collapse(2) present(a, b, c)
  for (int r = 0; r < rows; r++)
    for (int k = 0; k < columns; k++) {
      a[r * columns + k] = b[r * columns + k] + 1;
      c[r * columns + k] += 2 * b[r * columns + k];
    }
}

static void down_columns(int *sums, const int *a, int *last, int rows, int columns) {
#pragma acc parallel loop present(sums, a, last)
  for (int k = 0; k < columns; k++) {
    int r = 0;
    while (r < rows - k % 3) {
      sums[k] = (sums[k] + a[r++ * columns + k]) % 1009;
      last[k] = (last[k] + sums[k]) % 997;
    }
  }
}

/* Some of these indices stay as they are defined, and some do not. */
static void indices(const int *a, int *b, int rows, int columns) {
  int at, largest = 0, count = 0;
#pragma acc parallel loop collapse(2) present(a, b) reduction(max:largest) reduction(+:count)
  for (int r = 2; r < rows - 2; r++)
    for (int k = 1; k < columns - 2; k++) {
      at = r * columns + k;
      int moving = at - columns, before = moving + 1;
      moving += k % 2;
      if (a[moving] + a[before] > largest) largest = a[moving] + a[before];
      if (a[at + 1] % 3) count++;
      else b[at] = a[at - 1];
    }
#pragma acc parallel loop collapse(2) present(a, b)
  for (int r = rows - 3; r >= 2; r--)
    for (int k = 1; k < columns - 2; k++) {
      int sum = 0, behind = k;
      for (int d = -1; d <= 1; d++) {
        int row = (r + d) * columns, lagging = row + behind;
        behind = k + d;
        sum += a[row + k - d] - 2 * a[lagging];
      }
      b[r * columns + k] += sum;
    }
  printf("%d %d\n", largest, count);
}

/* Branches that most of a thread's iterations take together. */
static void edges(const int *a, int *b, int rows, int columns) {
  int inside = 0;
#pragma acc parallel loop collapse(2) present(a, b) reduction(+:inside)
  for (int r = 0; r < rows; r++)
    for (int k = 0; k < columns; k++) {
      int at = r * columns + k;
      if (r == 0 || k == 0 || r == rows - 1 || k == columns - 1) {
        b[at] = -1;
        continue;
      }
      if (r % 13 == 5) continue;
      b[at] += a[at - columns] + a[at + columns] - a[at + 1];
      inside++;
    }
#pragma acc parallel loop present(a, b)
  for (int at = 0; at < rows * columns; at++) {
    int mean = 7;
    if (at > 0 && at % 1000) mean = (a[at - 1] + a[at]) / 2;
    if (a[at] % 2) continue;
    b[at] += mean;
  }
  printf("%d\n", inside);
}

int main(void) {
  int *a = malloc(N * sizeof *a), *b = malloc(2 * N * sizeof *b), *c = calloc(N, sizeof *c);
  for (int k = 0; k < N; k++) a[k] = k % 1013, b[k] = k % 17, b[N + k] = k % 19;
#pragma acc data copy(a[0:N], b[0:2*N], c[0:N])
  {
    twice(a, b, c, ROWS, COLUMNS);
    twice(a, a, c, ROWS, COLUMNS);
    twice(c, b, c, ROWS, COLUMNS);
    twice(b, b + N, a, ROWS, COLUMNS);
    down_columns(a, b, c, 37, COLUMNS);
    down_columns(a, b, a, 37, COLUMNS);
    indices(c, b + N, ROWS, COLUMNS);
    edges(a, c, ROWS, COLUMNS);
  }
  printf("%u %u %u\n", digest(a, N), digest(b, 2 * N), digest(c, N));
  free(a), free(b), free(c);
}
