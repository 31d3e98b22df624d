// expect: stale-host sum Write `reduction(+:sum)`
#include <stdio.h>
int main(void) {
  int sum = 0;
#pragma acc parallel loop firstprivate(sum)
  for (int i = 0; i < 100; i++) sum += 2.0 * i;
  printf("%d\n", sum);
}
