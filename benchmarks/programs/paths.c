/* Shortest paths by Floyd and Warshall's method, through the first 200 of 4,000 towns. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

int main(void) {
  int n = 4000, *distance = malloc(sizeof(int) * n * n);
  for (int k = 0; k < n * n; k++) distance[k] = k % (n + 1) ? 1 + (1u * k * k * 2654435761u >> 22) : 0;
  double start = 0, stop;
#pragma acc data copy(distance[0:n*n])
  {
    for (int k = 0; k <= 200; k++) {
      if (k == 1) start = now();
#pragma acc parallel loop collapse(2)
      for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++) {
          int through = distance[i * n + k] + distance[k * n + j];
          if (through < distance[i * n + j]) distance[i * n + j] = through;
        }
    }
    stop = now();
  }
  long all = 0;
  for (int k = 0; k < n * n; k++) all += distance[k];
  printf("paths seconds %.6f check %ld\n", stop - start, all);
}
