// Each row needs the rows before it.
// expect: race x
#include <stdio.h>
int main() {
  int n = 100;
  static double x[100], L[100][100];
  double s;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) L[i][j] = 0.01;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    s = 0;
#pragma acc loop reduction(+ : s)
    for (int j = 0; j < i; j++) s += L[i][j] * x[j];
    x[i] = 1 - s;
  }
  printf("%.6f\n", x[n - 1]);
}
