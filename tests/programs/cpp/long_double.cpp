// Constants and library functions of `long double` keep the digits that a `double` lacks.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdio>
#include <limits>
#include <vector>

constexpr long double third = 1.0L / 3;
struct Scale {
  static constexpr long double large = 1e4000L;
  long double by = 0.1L;
};
static long double shifted(long double x, long double by = 0.7L) { return x + by; }

static void compute(int i, Scale scale, long double *r) {
  using Limits = std::numeric_limits<long double>;
  const long double tenth = 0.1L;
  r[0] = i * third + tenth;
  r[1] = Scale::large / i * scale.by;
  r[2] = Limits::max() / i;
  r[3] = Limits::min() * Limits::epsilon() * i;
  r[4] = std::sqrt(shifted(i)) + std::abs(-third);
  r[5] = std::max(std::floor(0x1p62L + i), third);
  r[6] = std::llround(0x1p62L + i) % 1000 + std::isinf(Scale::large) + std::isinf(Limits::infinity());
  r[7] = (std::complex<long double>(third, i) * std::complex<long double>(0, 2)).imag();
}

int main() {
  std::vector<long double> device(80), host(80);
  Scale scale;
  long double *r = device.data();
#pragma acc parallel loop copyout(r[0:80])
  for (int i = 0; i < 10; i++) compute(i + 1, scale, r + 8 * i);
  for (int i = 0; i < 10; i++) compute(i + 1, scale, &host[8 * i]);
  for (int k = 0; k < 80; k++)
    if (device[k] != host[k]) std::printf("%d: %La, not %La\n", k, device[k], host[k]);
  std::printf("%.6Le\n", device[1]);
}
