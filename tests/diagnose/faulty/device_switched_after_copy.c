// The device is chosen after the data has gone to another.
// expect: not-present u is on device 0
#include <stdio.h>
#include <stdlib.h>
#ifdef _OPENACC
#include <openacc.h>
#endif
static void choose_gpu(int rank) {
#ifdef _OPENACC
  acc_set_device_num(rank % acc_get_num_devices(acc_device_nvidia), acc_device_nvidia);
#endif
}
int main(void) {
  int n = 1000;
  double *u = calloc(n, sizeof *u);
#pragma acc enter data copyin(u[0:n])
  choose_gpu(1);
#pragma acc parallel loop present(u[0:n])
  for (int i = 0; i < n; i++) u[i] += i;
#pragma acc exit data copyout(u[0:n])
  printf("%g\n", u[n - 1]);
}
