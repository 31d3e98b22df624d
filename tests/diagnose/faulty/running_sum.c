// The loop reads the sum so far.
// expect: misused-reduction total running value
#include <stdio.h>
int main(void) {
  static double step[5000], height[5000];
  double total = 10;
  for (int i = 0; i < 5000; i++) step[i] = i % 3;
#pragma acc parallel loop reduction(+:total)
  for (int i = 0; i < 5000; i++) {
    total += step[i];
    height[i] = total;
  }
  printf("%g %g\n", height[4999], total);
}
