#include <cstdio>
#include <iostream>
#include <utility>
#include <vector>
int main() {
  int n = 200000;
  double *a = new double[n]();
  double *b = new double[n]();
  for (int s = 0; s < 21; s++) {
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + 1;
    std::swap(a, b);
    if (s % 10 == 0) std::cout << a[30] << "\n";
  }
  printf("%g\n", a[50]);
}
