/* Small, thin and triangular loops. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

static void relax(const char *name, int rows, int columns, int rounds) {
  float *a = calloc(rows * columns, sizeof *a);
  double start = 0, stop;
#pragma acc data copy(a[0:rows*columns])
  {
    for (int round = 0; round <= rounds; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int r = 0; r < rows; r++)
#pragma acc loop
        for (int c = 0; c < columns; c++) a[r*columns+c] = 0.5f * a[r*columns+c] + c % 5 + r % 3;
    }
    stop = now();
  }
  printf("%s seconds %.6f check %g\n", name, stop - start, a[rows * columns - 1]);
  free(a);
}

static void triangle(int n) {
  double *x = malloc(n * sizeof *x), start = 0, nearest = 1e9;
  for (int i = 0; i < n; i++) x[i] = fmod(i * 0.6180339887, 1);
  for (int round = 0; round <= 20; round++) {
    if (round == 1) start = now();
#pragma acc parallel loop reduction(min:nearest) copyin(x[0:n])
    for (int i = 0; i < n; i++)
#pragma acc loop reduction(min:nearest)
      for (int j = 0; j < i; j++) nearest = fmin(nearest, fabs(x[i] - x[j]));
  }
  printf("triangle seconds %.6f check %g\n", now() - start, nearest);
  free(x);
}

int main(void) {
  relax("small_37x41", 37, 41, 1000);
  relax("thin_3_columns", 3000001, 3, 50);
  relax("thin_3_rows", 3, 3000001, 50);
  triangle(20011);
}
