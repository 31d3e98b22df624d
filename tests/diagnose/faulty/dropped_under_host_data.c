// expect: stale-host a
#include <stdio.h>

static void fill(double *device, int n) {
#pragma acc parallel loop deviceptr(device)
  for (int i = 0; i < n; i++) device[i] = i;
}

int main(void) {
  double a[4] = {0};
#pragma acc data copyin(a)
#pragma acc host_data use_device(a)
  fill(a, 4);
  printf("%g\n", a[2]);
}
