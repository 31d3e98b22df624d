/* Counting into 1,000 bins with atomics. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(void) {
  int n = 20000003, counts[1000] = {0};
  unsigned *keys = malloc(n * sizeof *keys);
  for (int i = 0; i < n; i++) keys[i] = i * 2654435761u >> 7;
  double start = 0, stop;
#pragma acc data copyin(keys[0:n]) copy(counts)
  {
    for (int round = 0; round <= 10; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
#pragma acc atomic update
        counts[keys[i] % 1000]++;
      }
    }
    stop = now();
  }
  printf("histogram seconds %.6f check %d\n", stop - start, counts[1] + 2 * counts[999]);
}
