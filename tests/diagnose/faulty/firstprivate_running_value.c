// expect: stale-host state firstprivate
#include <stdio.h>

int main(void) {
  unsigned state = 1;
#pragma acc parallel loop firstprivate(state)
  for (int i = 0; i < 1000; i++) state = state * 31 + i;
  printf("%u\n", state);
}
