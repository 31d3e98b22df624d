// One kernel allocates what a member points to, and later kernels use and free it.
#include <stdio.h>
#include <stdlib.h>

struct Window {
  double *values;
};

int main(void) {
  struct Window window = {0};
  double sum = 0;
#pragma acc data copyin(window)
  {
#pragma acc serial
    {
      window.values = malloc(4 * sizeof(double));
      for (int i = 0; i < 4; i++) window.values[i] = 1;
    }
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) window.values[i] += i;
#pragma acc parallel loop reduction(+:sum)
    for (int i = 0; i < 4; i++) sum += window.values[i];
#pragma acc serial
    free(window.values);
  }
  printf("%g\n", sum);
}
