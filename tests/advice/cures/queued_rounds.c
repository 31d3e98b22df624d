// The rounds are queued, so whatever copies `a` back must wait for them.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 160000;
  double *a = calloc(n, sizeof *a);
  for (int round = 1; round <= 12; round++) {
#pragma acc parallel loop copy(a[0:n]) async(1)
    for (int i = 0; i < n; i++) a[i] += round;
    if (round % 5 == 0) {
#pragma acc wait(1)
      printf("%g\n", a[7]);
    }
  }
#pragma acc wait
  printf("%g\n", a[n - 1]);
}
