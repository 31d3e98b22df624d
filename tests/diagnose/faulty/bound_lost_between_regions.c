// Only a later kernel reads the value that the `serial` region keeps to itself.
// expect: stale-host passes copy(passes)
#include <stdio.h>

int main(void) {
  int passes = 3;
  double v[9] = {0};
#pragma acc serial
  passes = 6;
#pragma acc parallel loop copy(v)
  for (int i = 0; i < 9; i++) v[i] += passes;
  printf("%g\n", v[1]);
}
