#include <cstdio>
#include <iostream>
#include <utility>
#include <vector>
void step(std::vector<double> &a, std::vector<double> &b, int n) {
#pragma acc parallel loop
  for (int i = 1; i < n - 1; i++) b[i] = a[i - 1] + 1;
}
int main() {
  int n = 200000;
  std::vector<double> u(n), v(n);
  auto &r = u;
  for (int s = 0; s < 21; s++) {
    step(u, v, n);
    step(v, u, n);
    if (s % 10 == 0) printf("%g\n", r[40]);
  }
  printf("%g\n", u[50]);
}
