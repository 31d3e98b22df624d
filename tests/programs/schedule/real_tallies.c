/* acc: -gpu=fastmath */
/* Small tables of real numbers under `atomic`. Every sum here is exact, in any order. */
#include <stdio.h>

int main(void) {
  float halves[7] = {1};
  double weights[301] = {0}, check = 0;
  int n = 700001;
#pragma acc parallel loop copy(halves, weights)
  for (int i = 0; i < n; i++) {
#pragma acc atomic
    halves[i % 7] += 0.5f;
#pragma acc atomic
    weights[i % 1000 % 301] -= 0.25 * (i % 9);
  }
  for (int k = 0; k < 301; k++) check += k * weights[k] + halves[k % 7];
  printf("%.2f\n", check);
}
