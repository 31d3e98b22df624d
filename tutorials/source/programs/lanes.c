#include <stdio.h>

int main(void) {
  const int strips = 100000000;
  const double width = 1.0 / strips;
  double sum = 0;

  for (int round = 0; round < ROUNDS; round++) {  // often enough to time
    sum = 0;
#pragma acc parallel loop reduction(+:sum) vector_length(LANES)
    for (int i = 0; i < strips; i++) {
      double x = (i + 0.5) * width;
      sum += 4 / (1 + x * x);
    }
  }

  printf("pi = %.10f\n", sum * width);
}
