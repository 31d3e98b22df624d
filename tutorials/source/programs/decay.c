#include <stdio.h>

#define N 500000
static double mass[N];

int main(void) {
  for (int i = 0; i < N; i++) mass[i] = 1 + i % 2;

#pragma omp target data map(tofrom: mass) //: solved
  for (int year = 0; year < 30; year++) {
#pragma omp target teams distribute parallel for map(tofrom: mass)
    for (int i = 0; i < N; i++) mass[i] *= 0.977;
  }

  printf("%.4f %.4f\n", mass[0], mass[1]);
}
