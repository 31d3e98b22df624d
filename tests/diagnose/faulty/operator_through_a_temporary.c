// expect: misused-reduction sum reduction(+:sum)
#include <stdio.h>

int main(void) {
  long sum = 0;
#pragma acc parallel loop reduction(max:sum)
  for (int i = 0; i < 1000; i++) {
    long more = sum + i;
    sum = more;
  }
  printf("%ld\n", sum);
}
