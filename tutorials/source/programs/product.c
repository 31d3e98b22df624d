#include <stdio.h>

#define N 2000
static float a[N][N], x[N], y[N];

int main(void) {
  for (int i = 0; i < N; i++) x[i] = i, y[i] = 1 + i % 3;

#pragma acc parallel loop gang vector copyin(x, y) copyout(a) //: -solved
#pragma acc parallel loop gang copyin(x, y) copyout(a) //: solved
  for (int i = 0; i < N; i++)
#pragma acc loop seq //: -solved
#pragma acc loop vector //: solved
    for (int j = 0; j < N; j++) a[i][j] = x[i] * y[j];

  printf("%.1f %.1f\n", a[7][2], a[N - 1][N - 1]);
}
