// expect: freed-while-mapped water 16
#include <stdio.h>
#include <stdlib.h>

static double *basin(int n, double level) {
  double *water = malloc(n * sizeof *water);
  for (int k = 0; k < n; k++) water[k] = level;
#pragma acc enter data copyin(water[0:n])
  return water;
}

int main(void) {
  double *water = basin(100, 1), sum = 0;
#pragma acc parallel loop present(water[0:100]) reduction(+:sum)
  for (int k = 0; k < 100; k++) sum += water[k];
  free(water);
  water = basin(100, 5);
#pragma acc parallel loop present(water[0:100]) reduction(+:sum)
  for (int k = 0; k < 100; k++) sum += water[k];
  printf("sum %g\n", sum);
  return 0;
}
