// Loops that look as if they raced, and at these sizes, or as they are run, do not.
#include <stdio.h>

// The test at launch fails, so the outer loop runs in order.
static void crossing(double *x, int n, int m, int step) {
#pragma acc parallel loop auto copy(x[0 : 83])
  for (long i = 0; i < n; i++) {
#pragma acc loop vector
    for (long j = 1; j < i; j++) {
      x[j * n + i] = i;
      if (j > 1) x[(i * m + j) * step] = j;
    }
  }
}

static void shifted(const double *from, double *to, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) to[i] = from[i + 40];
}

int main(void) {
  static double a[83];
  crossing(a, 8, 5, 2);
  shifted(a, a, 0);
  shifted(a, a, 30);
  int least = 60, n = 50;
#pragma acc parallel loop
  for (long i = 3; i < n; i++)
    if ((int)i < least) least = (int)i;
  printf("%g %g %d\n", a[46], a[6], least);
}
