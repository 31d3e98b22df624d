// expect: stale-host keys before line 16
#include <stdio.h>
#include <stdlib.h>

static int keys[8];

static int by_key(const void *left, const void *right) {
  return keys[*(const int *)left] - keys[*(const int *)right];
}

int main(void) {
  int order[8] = {0, 1, 2, 3, 4, 5, 6, 7};
#pragma acc enter data copyin(keys)
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) keys[i] = 5 * i % 8;
  qsort(order, 8, sizeof *order, by_key);
  printf("%d %d\n", order[1], order[7]);
}
