// The bins are private, so they start with no value, and end with the loop.
// expect: uninitialized-device bins
#include <stdio.h>
int main(void) {
  int bins[4] = {0};
#pragma acc parallel loop private(bins[0:4])
  for (int i = 0; i < 100; i++) bins[i % 4] += 1;
  printf("%d\n", bins[1]);
}
