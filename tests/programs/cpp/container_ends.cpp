// acc: -std=c++20
// Whatever way a region reaches a container's elements, they are on the device. `std::max` and
// `std::min` keep a NaN in the first place, and are still inferred as reductions.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <span>
#include <vector>

template <class Term> void show(Term term) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < 4; i++) sum += term(i);
  std::printf("%g\n", sum);
}

int main() {
  std::vector<double> a{1, 2, 3, 4, 5, 6, 7, 8};
  std::span<double> all(a);
  std::span<double, 6> six(a.data(), 6);
  int k = 3;
  show([&](int i) { return a.front() + a[i + 2] + a.back(); });
  show([&](int i) { return *(a.end() - 1 - i) + (a.data() + k)[i] + a.size(); });
  show([&](int i) { return std::accumulate(a.begin() + i, a.end(), 0.0); });
  show([=](int i) { return all.subspan(2, 4)[i] + all.last(2)[1]; });
  show([=](int i) { return std::accumulate(six.begin() + i, six.end(), 0.0); });
  double nan = NAN, largest = 0;
  show([=](int i) { return std::isnan(std::max(nan, 1.0 * i)) + std::min(1.0 * i, nan); });
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) largest = std::max(largest, i == 3 ? nan : a[i]);
  std::printf("%g\n", largest);
}
