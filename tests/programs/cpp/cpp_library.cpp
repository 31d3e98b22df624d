// acc: -std=c++20
// The standard library's small types and algorithms in device code, and NVIDIA's dialect.
#include <accelmath.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

constexpr std::array<double, 3> weights{0.25, 0.5, 0.25};

int round(float x) { return int(x + 0.5f); }
std::pair<int, double> halved(int i) { return {i, i * 0.5}; }
template <class... Terms> auto add(Terms... terms) { return (terms + ...); }

void twice(std::span<double> values) {
#pragma acc parallel loop
  for (std::size_t i = 0; i < values.size(); i++) values[i] *= 2;
}

void next(auto *restrict values, int n) {
#pragma acc parallel loop copy(values[n])
  for (int i = 0; i < n; i++) values[i] += 1;
}

int main() {
  std::vector<double> out(8);
  std::array<std::array<int, 4>, 2> grid{};
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) {
    auto [whole, half] = halved(i);
    auto both = std::make_tuple(i, 2.5);
    int few[4] = {3, i, 1, 2};
    out[i] = whole + half + std::get<1>(both) + weights[i % 3] + add(1, 2.5, i) + abs(-0.125) +
             std::clamp(i, 2, 5) + std::max({1, i, 3}) + round(0.3f * i) +
             std::accumulate(few, few + 4, 0) + *std::max_element(few, few + 4);
    grid[i / 4][i % 4] = i;
  }
  int pair[2] = {1, 2};
  twice(out);
  next(out.data(), 8);
  next(pair, 2);
#pragma acc serial copyout(pair[1])
  pair[1] = int(out.front());
#pragma acc parallel loop
  for (auto at = out.begin(); at != out.begin() + 1; ++at) *at += 1;
#pragma acc parallel loop
  for (auto at = out.begin() + 1; at < out.end(); ++at) *at = -*at;
  printf("%g %g %d %d %d\n", out[0], out[7], grid[1][3], pair[0], pair[1]);
}
