// The kernels write different elements, but the second writes those that the first reads.
// expect: async-hazard x may still be reading
#include <stdio.h>

int main(void) {
  int x[300];
  for (int i = 0; i < 300; i++) x[i] = i;
#pragma acc data copy(x)
  {
#pragma acc parallel loop async(2)
    for (unsigned i = 298; i >= 2; i -= 2)
      if (x[i] > 0) x[i - 1] = x[i];
#pragma acc parallel loop async(1)
    for (unsigned i = 298; i >= 2; i -= 2)
      if (i % 3) x[i] = 0;
#pragma acc wait
  }
  printf("%d %d\n", x[99], x[100]);
}
