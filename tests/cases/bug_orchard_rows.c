// expect: not-present orchard 13
#include <stdio.h>
#include <stdlib.h>

typedef struct { int trees; double *yield; } Orchard;

int main(void) {
  Orchard orchard = {300, malloc(300 * sizeof(double))};
  double crop = 0;
  for (int t = 0; t < orchard.trees; t++) orchard.yield[t] = 20 + t % 7;
#pragma acc parallel loop copyin(orchard) reduction(+:crop)
  for (int t = 0; t < orchard.trees; t++)
    crop += orchard.yield[t];
  printf("crop %g\n", crop);
  return 0;
}
