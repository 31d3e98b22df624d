// C reads a loop's bound on every trip. Here the loops change theirs, by another name or row.
#include <stdio.h>

enum { N = 3, M = 64 };

static int length_of(const int *lengths, int row) { return lengths[row * M + 2]; }

static void fill(int value, int *a, const int *lengths) {
#pragma acc parallel loop present(a[0:N*M], lengths[0:N*M])
  for (int i = 0; i < N; i++)
    for (int j = 0; j < lengths[i * M + 2]; j++) a[i * M + j] = value;
}

static void fill_by_routine(int value, int *a, const int *lengths) {
#pragma acc parallel loop present(a[0:N*M], lengths[0:N*M])
  for (int i = 0; i < N; i++)
    for (int j = 0; j < length_of(lengths, i); j++) a[i * M + j] = value;
}

static void fill_rows(int value, int *a, int width, int columns) {
#pragma acc kernels present(a[0:N*M])
  for (int r = 0; r < a[2]; r++)
    for (int c = 0; c < columns; c++) a[(r + 1) * width + c + 3] = value;
}

int main(void) {
  for (int way = 0; way < 3; way++)
    for (int value = 4; value < 50; value += 40) {
      int x[N * M] = {0}, count = 0;
      x[2] = x[M + 2] = x[2 * M + 2] = 12;
#pragma acc data copy(x)
      {
        if (way == 0) fill(value, x, x);
        if (way == 1) fill_by_routine(value, x, x);
        if (way == 2) fill_rows(1 + value % 3, x, -1, 20);
      }
      for (int k = 0; k < N * M; k++) count += x[k] * (k + 1);
      printf("%d\n", count);
    }
}
