/* A transposition: whichever loop the lanes take, one side is strided. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(void) {
  int rows = 5003, columns = 4099;
  float(*a)[columns] = malloc(rows * sizeof *a), (*b)[rows] = malloc(columns * sizeof *b);
  for (int r = 0; r < rows; r++)
    for (int c = 0; c < columns; c++) a[r][c] = (r + 3 * c) % 17;
  double start = 0, stop;
#pragma acc data copyin(a[0:rows]) copyout(b[0:columns])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int r = 0; r < rows; r++)
#pragma acc loop
        for (int c = 0; c < columns; c++) b[c][r] = a[r][c];
    }
    stop = now();
  }
  double sum = 0;
  for (int c = 0; c < columns; c++) sum += b[c][c] * c;
  printf("transpose seconds %.6f check %.0f\n", stop - start, sum);
}
