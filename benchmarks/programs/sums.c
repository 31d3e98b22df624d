/* Row and column sums of a square, a tall and a wide matrix. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

static void run(const char *shape, int rows, int columns) {
  double *a = malloc(sizeof(double) * rows * columns), start = 0;
  double *across = malloc(sizeof(double) * rows), *down = malloc(sizeof(double) * columns);
  for (int k = 0; k < rows * columns; k++) a[k] = k % 11;
#pragma acc data copyin(a[0:rows*columns]) create(across[0:rows], down[0:columns])
  {
    for (int round = 0; round <= 20; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int r = 0; r < rows; r++) {
        double sum = 0;
#pragma acc loop reduction(+:sum)
        for (int c = 0; c < columns; c++) sum += a[r*columns+c];
        across[r] = sum;
      }
    }
    double seconds = now() - start;
#pragma acc update self(across[0:rows])
    printf("row_sums_%s seconds %.6f check %.0f\n", shape, seconds, across[rows - 1]);
    for (int round = 0; round <= 20; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int c = 0; c < columns; c++) {
        double sum = 0;
#pragma acc loop reduction(+:sum)
        for (int r = 0; r < rows; r++) sum += a[r*columns+c];
        down[c] = sum;
      }
    }
    seconds = now() - start;
#pragma acc update self(down[0:columns])
    printf("column_sums_%s seconds %.6f check %.0f\n", shape, seconds, down[columns - 1]);
  }
  free(a), free(across), free(down);
}

int main(void) {
  run("square", 5000, 5000);
  run("tall", 500000, 50);
  run("wide", 50, 500000);
}
