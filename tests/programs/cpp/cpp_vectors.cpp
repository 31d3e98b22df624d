// std::vector through data() and [], std::array, std::unique_ptr and range-for.
#include <array>
#include <iostream>
#include <memory>
#include <vector>

struct Point {
  double x, y;
};

class Field {
  std::vector<double> values;
  int width;

 public:
  Field(int height, int width) : values(height * width, 1.0), width(width) {}
  double &at(int i, int j) { return values[i * width + j]; }
  void scale(double by) {
#pragma acc parallel loop copy(values)
    for (std::size_t i = 0; i < values.size(); i++) values[i] *= by;
  }
};

double dot(const std::vector<double> &a, const std::vector<double> &b) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (std::size_t i = 0; i < a.size(); i++) sum += a[i] * b[i];
  return sum;
}

int main() {
  const int n = 100;
  std::vector<double> a(n, 1), b(n, 2);
  double *raw = a.data();
#pragma acc parallel loop copy(raw[0:n])
  for (int i = 0; i < n; i++) raw[i] += i;

#pragma acc data copyin(a.data()[0:n]) copy(b[0:n])
  {
#pragma acc parallel loop
    for (int i = 0; i < n; i++) b[i] += a[i] + a.back();
#pragma acc parallel loop
    for (auto &value : b) value *= 2;
  }
  std::cout << dot(a, b) << ' ' << b.front() << '\n';

  std::vector<Point> points(8, {1, 2});
  std::array<int, 3> weights{1, 2, 3};
  auto sums = std::make_unique<double[]>(8);
#pragma acc parallel loop copyin(points, weights) copyout(sums[0:8])
  for (int i = 0; i < 8; i++) {
    std::array<double, 2> parts{points[i].x * i, points.at(i).y};
    sums[i] = 0;
    for (int weight : weights)
      for (const double &part : parts) sums[i] += weight * part;
  }
  std::cout << sums[0] << ' ' << sums[7] << '\n';

  Field field(4, 5);
  field.scale(3);
#pragma acc parallel loop
  for (int j = 0; j < 5; j++) field.at(2, j) += j;
  std::cout << field.at(0, 0) << ' ' << field.at(2, 4) << '\n';
}
