#include <stdio.h>

enum { ROWS = 1000000, LENGTH = 24 };
static float mark[ROWS][LENGTH], score[ROWS];

int main(void) {
#pragma acc data create(mark) copyout(score)
  {
#pragma acc parallel loop collapse(2)
    for (int r = 0; r < ROWS; r++)
      for (int k = 0; k < LENGTH; k++) mark[r][k] = (r + k) % 5;

    for (int round = 0; round < ROUNDS; round++) {
#pragma acc parallel loop gang worker num_workers(256 / LANES) vector_length(LANES)
      for (int r = 0; r < ROWS; r++) {
        float sum = 0;
#pragma acc loop vector reduction(+:sum)
        for (int k = 0; k < LENGTH; k++) sum += mark[r][k];
        score[r] = sum;
      }
    }
  }
  printf("%.1f\n", score[3]);
}
