#include <stdio.h>

#define N 4000
static float image[N][N];

int main(void) {
#pragma acc data create(zero: image)
  {
    for (int round = 0; round < ROUNDS; round++) {
#pragma acc parallel loop gang
      for (int x = 0; x < N; x++) //: down
      for (int y = 0; y < N; y++) //: across
#pragma acc loop vector
        for (int y = 0; y < N; y++) //: down
        for (int x = 0; x < N; x++) //: across
          image[y][x] = image[y][x] / 2 + (x - y);
    }
#pragma acc update self(image[7:1])
  }
  printf("%.3f\n", image[7][107]);
}
