// A directive of each model stands above each loop, in either order.
#include <stdio.h>

int main(void) {
  int a[8], sum = 0;
#pragma omp target data map(from : a)
#pragma acc data copyout(a)
  {
#pragma acc parallel loop
#pragma omp target teams distribute parallel for
    for (int i = 0; i < 8; i++) a[i] = i;
#pragma omp target teams distribute parallel for reduction(+ : sum)
#pragma acc parallel loop reduction(+ : sum)
    for (int i = 0; i < 8; i++) sum += a[i];
  }
  printf("%d %d\n", a[5], sum);
}
