/* The cost of mapping a block and of finding it, as the present table grows. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

static void measure(const char *name, int count) {
  int **blocks = malloc(count * sizeof *blocks), rounds = 200000 / count;
  for (int k = 0; k < count; k++) blocks[k] = calloc(8, sizeof(int));
  double start = now();
  for (int round = 0; round < rounds; round++) {
    for (int k = 0; k < count; k++) {
      int *block = blocks[k];
#pragma acc enter data create(block[0:8])
    }
    for (int k = 0; k < count; k++) {
      int *block = blocks[k * 7919L % count];
#pragma acc data present(block[0:8])
      block[0]++;
    }
    for (int k = 0; k < count; k++) {
      int *block = blocks[k];
#pragma acc exit data delete(block[0:8])
    }
  }
  printf("%s seconds %.9f check %d\n", name, (now() - start) / (rounds * count), blocks[1][0]);
}

int main(void) {
  measure("blocks_1000", 1000);
  measure("blocks_100000", 100000);
}
