#include <cstdio>
#include <iostream>
#include <utility>
#include <vector>
int main() {
  int n = 200000;
  double *a = new double[n]();
  double *b = new double[n]();
  auto poke = [&](int s) { a[3] = s; std::cout << b[4] << "\n"; };
  for (int s = 0; s < 21; s++) {
#pragma acc parallel loop
    for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + 1;
    if (s % 10 == 0) poke(s);
  }
  printf("%g\n", b[4]);
}
