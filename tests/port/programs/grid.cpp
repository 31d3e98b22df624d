// Vectors by reference, which change places, and a class that owns its elements.
#include <cstdio>
#include <utility>
#include <vector>

class Total {
  double *parts;
  int count;

public:
  explicit Total(int n) : parts(new double[n]()), count(n) {}
  void add(const double *values) {
    for (int i = 0; i < count; i++) parts[i] += values[i];
  }
  double at(int i) const { return parts[i]; }
};

void smooth(const std::vector<double> &from, std::vector<double> &to, int n) {
  for (int i = 1; i < n - 1; i++) to[i] = (from[i - 1] + from[i] + from[i + 1]) / 3;
}

int main() {
  const int n = 2000;
  std::vector<double> u(n, 1.0), v(n, 1.0);
  Total total(n);
  u[7] = 100;
  for (int step = 0; step < 41; step++) {
    smooth(u, v, n);
    std::swap(u, v);
  }
  total.add(u.data());
  std::printf("%.8f %.8f\n", u[9], total.at(3));
}
