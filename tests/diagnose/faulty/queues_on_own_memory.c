// expect: async-hazard a wait(3) async(4)
#include <openacc.h>
#include <stdio.h>
int main(void) {
  float host[100];
  for (int i = 0; i < 100; i++) host[i] = i;
  float *a = acc_malloc(sizeof host);
  acc_memcpy_to_device_async(a, host, sizeof host, 3);
#pragma acc parallel loop deviceptr(a) async(4)
  for (int i = 0; i < 100; i++) a[i] *= 2;
#pragma acc wait
  acc_memcpy_from_device(host, a, sizeof host);
  printf("%g\n", host[99]);
}
