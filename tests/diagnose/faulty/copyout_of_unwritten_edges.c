// `copyout` brings back edges that no kernel wrote, and `memcpy` passes them on.
// expect: uninitialized-device next
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
enum { N = 6 };
static double **grid(void) {
  double **g = malloc(N * sizeof *g);
  g[0] = malloc(N * N * sizeof **g);
  for (int i = 0; i < N; i++) g[i] = g[0] + i * N;
  for (int k = 0; k < N * N; k++) g[0][k] = k;
  return g;
}
int main(void) {
  double **old = grid(), **next = grid();
  for (int step = 0; step < 2; step++) {
#pragma acc parallel loop collapse(2) copyin(old[0:N][0:N]) copyout(next[0:N][0:N])
    for (int i = 1; i < N - 1; i++)
      for (int j = 1; j < N - 1; j++) next[i][j] = (old[i - 1][j] + old[i + 1][j]) / 2;
    memcpy(old[0], next[0], N * N * sizeof(double));
  }
  printf("%g %g\n", old[1][1], old[2][2]);
}
