// expect: out-of-bounds stock 11 with --check
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int *stock = calloc(900, sizeof *stock), shelf[200], total = 0;
  for (int k = 0; k < 200; k++) shelf[k] = 2 * k;
  shelf[77] = 850;
#pragma acc parallel loop copyin(stock[0:400], shelf) reduction(+:total)
  for (int k = 0; k < 200; k++)
    total += stock[shelf[k]];
  printf("total %d\n", total);
  return 0;
}
