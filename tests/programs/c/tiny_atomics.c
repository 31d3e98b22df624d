// Atomic sums of `float` keep subnormal numbers, which a GPU's own instruction takes for zero.
#include <float.h>
#include <stdio.h>

int main(void) {
  float tiny = 0, ordinary = 0, bins[2] = {0, FLT_TRUE_MIN};
#pragma acc parallel loop copy(tiny, ordinary) reduction(+:bins)
  for (int i = 0; i < 1000; i++) {
#pragma acc atomic
    tiny += FLT_TRUE_MIN;
#pragma acc atomic
    ordinary += i % 2;
    bins[i % 2] += i % 4 == 0 ? FLT_TRUE_MIN : 0;
  }
  printf("%g %g %g %g\n", tiny / FLT_TRUE_MIN, ordinary, bins[0] / FLT_TRUE_MIN, bins[1] / FLT_TRUE_MIN);
}
