// acc: -O0
// A routine that is `inline` and nothing else, which the host calls too.
#include <stdio.h>

#pragma acc routine seq
inline int twice(int x);
inline int twice(int x) { return 2 * x; }

int main(void) {
  int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 10; i++) sum += twice(i);
  printf("%d %d\n", sum, twice(4));
}
