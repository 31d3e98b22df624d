// expect: misused-reduction sum reduction(+:sum)
#include <stdio.h>

int main(void) {
  int sum = 0;
#pragma acc parallel loop reduction(max:sum)
  for (int i = 0; i < 1000; i++) sum += 2.0 * i;
  printf("%d\n", sum);
}
