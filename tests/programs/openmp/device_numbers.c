/* `device(n)` holds for its own directive, and the host has a number too. */
#include <omp.h>
#include <stdio.h>

int main(void) {
  int host = omp_get_initial_device(), last = omp_get_num_devices() - 1, where[3], a[2] = {1, 2};
#pragma omp target enter data map(to: a) device(last)
  a[0] = 5;
#pragma omp target map(from: where[0:1]) device(device_num: last)
  where[0] = 10 * a[0] + omp_is_initial_device();
#pragma omp target map(from: where[1:1]) device(host)
  where[1] = 10 * a[0] + omp_is_initial_device();
#pragma omp target exit data map(delete: a) device(last)
  omp_set_default_device(host);
#pragma omp target map(from: where[2:1]) device(0)
  where[2] = omp_is_initial_device();
  printf("%d %d %d\n", where[0], where[1], where[2]);
}
