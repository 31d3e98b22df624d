// expect: race c Write `collapse(2)`
#include <stdio.h>
int main(void) {
  static double a[20][20], c[20][20];
  for (int i = 0; i < 400; i++) a[i / 20][i % 20] = i;
#pragma acc parallel loop collapse(3)
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 20; j++)
      for (int k = 0; k < 20; k++) c[i][j] += a[i][k] * a[k][j];
  printf("%g\n", c[7][3]);
}
