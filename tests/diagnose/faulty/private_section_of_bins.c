// expect: uninitialized-device bins reduction(+:bins[0:n])
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 12, *bins = calloc(n, sizeof *bins);
#pragma acc parallel loop private(bins[0:n])
  for (int i = 0; i < 100; i++) bins[i % n]++;
  printf("%d\n", bins[2]);
}
