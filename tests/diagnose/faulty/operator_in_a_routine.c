// expect: misused-reduction sum reduction(+:sum)
#include <stdio.h>

#pragma acc routine vector
static long triangle(int n) {
  long sum = 1;
#pragma acc loop vector reduction(max:sum)
  for (int j = 0; j < n; j++) sum += j;
  return sum;
}

int main(void) {
  long sums[8];
#pragma acc parallel loop gang copyout(sums)
  for (int i = 0; i < 8; i++) sums[i] = triangle(100 * i);
  printf("%ld\n", sums[7]);
}
