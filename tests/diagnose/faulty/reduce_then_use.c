// The result is used before the gangs have combined it.
// expect: misused-reduction s region ends
#include <stdio.h>
int main() {
  static double a[100000];
  int n = 100000;
  double s = 0;
#pragma acc parallel
  {
#pragma acc loop reduction(+ : s)
    for (int i = 0; i < n; i++) s += 1;
#pragma acc loop
    for (int i = 0; i < n; i++) a[i] = 1 / s;
  }
  printf("%g\n", a[9]);
}
