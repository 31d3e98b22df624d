// expect: stale-device a update device(u[0:1][0:N], u[N - 1:1][0:N])
#include <stdio.h>
#define N 6

static void heat_edges(double u[N][N], double heat) {
  for (int j = 0; j < N; j++) {
    u[0][j] = heat;
    u[N - 1][j] = 2 * heat;
  }
}

int main(void) {
  double a[N][N] = {{0}};
#pragma acc data copy(a)
  for (int step = 1; step <= 3; step++) {
    heat_edges(a, step);
#pragma acc parallel loop collapse(2)
    for (int i = 1; i < N - 1; i++)
      for (int j = 0; j < N; j++) a[i][j] += a[0][j] + a[N - 1][j];
  }
  printf("%g %g\n", a[2][3], a[0][0]);
}
