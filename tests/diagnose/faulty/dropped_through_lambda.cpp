// expect: stale-host s dropped it
#include <cstdio>

int main() {
  double s = 0, b[4] = {0};
  auto add = [&](double x) { s += x; };
#pragma acc serial copyin(s)
  s = 7;
#pragma acc kernels
  for (int i = 2; i < 4; i++) add(i), b[i] = i;
  std::printf("%g %g\n", s, b[3]);
}
