// References, namespaces, overloads, casts, default arguments and std:: maths in device code.
#include <algorithm>
#include <cassert>
#include <cmath>
#include <complex>
#include <iostream>
#include <limits>

namespace physics {
constexpr double gravity = 10.0;
double drag = 0.5;
#pragma acc declare copyin(drag)
enum class Phase : char { solid, liquid, gas };

#pragma acc routine seq
double fall(double time, double start = 2.0) { return start + gravity * time * drag; }
#pragma acc routine seq
int fall(int steps) { return -steps; }
}  // namespace physics

#pragma acc routine seq
static void order(int &low, int &high) {
  if (low > high) std::swap(low, high);
}

#pragma acc routine seq
static int &smaller(int &a, int &b) { return a < b ? a : b; }

#pragma acc routine seq
template <class T> T twice(T value) {
  if constexpr (std::is_integral_v<T>) return value << 1;
  else return value + value;
}

void scale(double *__restrict out, const double *__restrict in, const int &n, double &total) {
#pragma acc parallel loop copyin(in[0:n]) copyout(out[0:n]) reduction(+:total)
  for (int i = 0; i < n; ++i) {
    const auto &value = in[i];
    auto &result = out[i];
    result = physics::fall(value) + physics::fall(i) + double(i) / static_cast<float>(2);
    total += result;
  }
}

int main() {
  const int n = 64;
  auto *in = new double[n], *out = new double[n];
  for (int i = 0; i < n; i++) in[i] = i;
  double total = 0;
  scale(out, in, n, total);
  std::cout << total << ' ' << out[3] << '\n';

  double least = std::numeric_limits<double>::max();
  long sum = 0;
#pragma acc parallel loop copyin(in[0:n]) reduction(min:least) reduction(+:sum)
  for (int i = 0; i < n; i++) {
    least = std::min(least, std::abs(in[i] - 20.25) + std::sqrt(4.0f) + std::pow(2, 3));
    int a = i % 7, b = i % 5;
    order(a, b);
    smaller(a, b) += 100;
    assert(a >= 100 || b >= 100);
    switch (auto phase = physics::Phase(i % 3)) {
      case physics::Phase::solid:
      case physics::Phase::liquid: sum += twice(a); break;
      default: sum += long(twice(0.5 * b)) + std::max(a, b) + std::abs(-i) + bool(in[i]);
    }
  }
  std::cout << least << ' ' << sum << '\n';

  std::complex<double> z[8];
#pragma acc parallel loop copyout(z)
  for (int i = 0; i < 8; i++) {
    std::complex<double> w(i, 1), unit{0, 1};
    w *= unit;
    z[i] = w * std::conj(w) + 2.0 * unit + std::norm(w) + w.imag();
  }
  std::cout << z[0] << z[7] << '\n';
  delete[] in;
  delete[] out;
}
