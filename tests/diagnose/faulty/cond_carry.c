// Only some iterations write `last`, and all read it.
// expect: race last
#include <stdio.h>
int main() {
  int n = 100000;
  static double a[100000], d[100000];
  double last = 0;
  a[5] = 3;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    if (a[i] != 0) last = a[i];
    d[i] = last;
  }
  printf("%g\n", d[n - 1]);
}
