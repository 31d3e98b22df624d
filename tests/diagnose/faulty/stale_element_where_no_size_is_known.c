// expect: stale-host field update self(out[n-1:1])
#include <stdio.h>

static void ramp(int *out, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = 3 * i;
  printf("%d\n", out[n - 1]);
}

int main(void) {
  int field[12] = {0};
#pragma acc enter data copyin(field)
  ramp(field + 4, 8);
#pragma acc exit data delete(field)
}
