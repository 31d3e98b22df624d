// The clause adds, and the loop takes a maximum.
// expect: misused-reduction m `max`
#include <math.h>
#include <stdio.h>
int main() {
  int n = 100000;
  double m = 0;
  static double a[100000];
  for (int i = 0; i < n; i++) a[i] = i % 100;
#pragma acc parallel loop reduction(+ : m)
  for (int i = 0; i < n; i++) m = fmax(m, a[i]);
  printf("%g\n", m);
}
