#include <stdio.h>
#define N 30
int main(void) {
  int flat[N * N], k = 0;
#pragma acc parallel loop copyout(flat)
  for (int r = 0; r < N; r++)
    for (int c = 0; c < N; c++) {
      flat[k++] = r * c;
    }
  printf("%d\n", flat[N * N - 2]);
}
