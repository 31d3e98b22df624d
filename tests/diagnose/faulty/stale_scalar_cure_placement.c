// The loop's condition reads the old copy of a reduction's result.
// expect: stale-host err
#include <stdio.h>
int main(void) {
  static double a[1000]; double err = 1; int it = 0;
#pragma acc data copy(a, err)
  while (err > 0.1 && it < 50) {
    err = 0;
#pragma acc update device(err)
#pragma acc parallel loop reduction(max:err)
    for (int i = 0; i < 1000; i++) { double d = (1 - a[i]) / 2; a[i] += d; if (d > err) err = d; }
    it++;
  }
  printf("%d\n", it);
}
