// Under `host_data`, each kind of variable stands for its device copy.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

struct field { double *values; int n; };

static void fill(double *device, int n, double value) {
#pragma acc parallel loop deviceptr(device)
  for (int i = 0; i < n; i++) device[i] = value;
}

int main(void) {
  double array[4], scalar, *pointer = malloc(4 * sizeof(double));
  struct field f = {malloc(4 * sizeof(double)), 4};
#pragma acc data copyout(array, scalar, pointer[:4], f.values[:f.n])
#pragma acc host_data use_device(array, scalar, pointer, f.values)
  {
    fill(array, sizeof array / sizeof array[0], 1);
    fill(&array[3], 1, 1.5);
    fill(&scalar, 1, 2);
    fill(f.values, f.n, 3);
#pragma acc parallel loop deviceptr(pointer)
    for (int i = 0; i < 4; i++) pointer[i] = 4;
  }
  printf("%g %g %g %g %g\n", array[2], array[3], scalar, f.values[3], pointer[3]);
  double *seen = NULL;
#pragma acc data create(array)
#pragma acc host_data use_device(array) if (scalar < 0)
  seen = array;
  printf("%d\n", seen == array);
}
