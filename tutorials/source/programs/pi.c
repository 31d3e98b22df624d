#include <stdio.h>

int main(void) {
  const int strips = 100000000;
  const double width = 1.0 / strips;
  double sum = 0;

#pragma acc parallel loop //: bare
#pragma acc parallel loop copy(sum) //: shared
#pragma acc parallel loop reduction(+:sum) //: reduction
  for (int i = 0; i < strips; i++) {
    double x = (i + 0.5) * width;
    sum += 4 / (1 + x * x);
  }

  printf("pi = %.10f\n", sum * width);
}
