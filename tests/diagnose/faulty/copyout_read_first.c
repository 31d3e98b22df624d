// The kernel reads what `copyout` never sent.
// expect: uninitialized-device level
#include <stdio.h>
static void blend(int n, double level[n][n]) {
#pragma acc data copyout(level[0:n][0:n])
#pragma acc parallel loop
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++) {
      for (int k = 0; k < i; k++) level[k][j] += 1;
      level[i][j] = 2 * level[i][j];
    }
}
int main(void) {
  static double level[20][20];
  level[3][4] = 5;
  blend(20, level);
  printf("%g\n", level[3][4]);
}
