// A member that the kernel writes is only copied in.
// expect: stale-host s.y
#include <stdio.h>
#include <stdlib.h>
typedef struct {
  double *x, *y;
  int n;
} S;
int main() {
  S s = {calloc(1000, 8), calloc(1000, 8), 1000};
#pragma acc data copyin(s, s.x[0 : 1000], s.y[0 : 1000])
  {
#pragma acc parallel loop
    for (int i = 0; i < 1000; i++) s.y[i] = s.x[i] + i;
  }
  printf("%g\n", s.y[999]);
}
