#include <stdio.h>

#define N 4096
static float a[N][N], b[N][N];

int main(void) {
#pragma acc data create(a, b)
  {
#pragma acc parallel loop collapse(2)
    for (int y = 0; y < N; y++)
      for (int x = 0; x < N; x++) a[y][x] = x - y;

    for (int round = 0; round < ROUNDS; round++) {
#pragma acc parallel loop tile(WIDE, 256 / WIDE)
      for (int y = 0; y < N; y++)
        for (int x = 0; x < N; x++) b[y][x] = a[x][y];
    }
#pragma acc update self(b[7:1])
  }
  printf("%.1f\n", b[7][107]);
}
