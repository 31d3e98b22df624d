/* Binary searches in a sorted table. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(void) {
  int n = 10000000, size = 1000000, *sorted = malloc(size * sizeof *sorted);
  for (int k = 0; k < size; k++) sorted[k] = 3 * k;
  long all = 0;
  double start = 0, stop;
#pragma acc data copyin(sorted[0:size])
  {
    for (int round = 0; round <= 20; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop reduction(+:all)
      for (int i = 0; i < n; i++) {
        int wanted = i * 2654435761u % 3000000, low = 0, high = size;
        while (low < high) {
          int middle = (low + high) / 2;
          if (sorted[middle] < wanted) low = middle + 1;
          else high = middle;
        }
        all += low;
      }
    }
    stop = now();
  }
  printf("search seconds %.6f check %ld\n", stop - start, all);
}
