// A host lambda and the region that calls it share the variables that it captures by reference.
#include <cmath>
#include <cstdio>

int main() {
  double s = 0, b[4] = {0};
  auto set = [&](double x) { s = x; };
  auto add = [&](double x) { s += x; };
  auto get = [&] { return s; };
#pragma acc kernels
  {
    set(5);
    b[0] = s;
  }
  std::printf("%g %g\n", s, b[0]);
#pragma acc serial copy(s)
  {
    s = 7;
    b[1] = get();
  }
#pragma acc kernels
  for (int i = 2; i < 4; i++) add(i), b[i] = get();
  std::printf("%g %g %g\n", s, b[1], b[3]);

  int t = 0, u[4] = {0}, v[4] = {0}, *p = u, *q = v;
  auto source = [&](int i) { return p[i] + t * i; };
#pragma acc kernels copy(u, v)
  for (t = 0; t < 4; t++) {
    for (int i = 0; i < 4; i++) q[i] = source(i) + 1;
    int *old = p;
    p = q;
    q = old;
  }
  double fused = 0;
#pragma acc parallel loop
  for (int i = 0; i < 100; i++) fused = std::fma((double)i, 2.0, fused);
  std::printf("%d %d %g\n", u[3], t, fused);
}
