#include <stdio.h>

int main(void) {
  const long radius = 5000;
  long inside = 0;

#pragma acc parallel loop collapse(2) reduction(+:inside) //: solved
  for (long y = -radius; y <= radius; y++)
    for (long x = -radius; x <= radius; x++)
      if (x * x + y * y <= radius * radius) inside++;

  printf("points: %ld\n", inside);
  printf("pi is about %.6f\n", (double)inside / (radius * radius));
}
