// Each instance of a template has its own kernel.
#include <iostream>
#include <memory>

namespace {
struct Square {
  double operator()(double x) const { return x * x; }
};
struct Shift {
  double by;
  double operator()(double x) const { return x + by; }
};
}  // namespace

template <class T, class F> T total(const T *values, int n, F f) {
  T sum = 0;
#pragma acc parallel loop copyin(values[0:n]) reduction(+:sum)
  for (int i = 0; i < n; i++) sum += f(values[i]);
  return sum;
}

template <class T> void never_used(T *values) {
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) values[i].missing();
}

template <class T, int N> struct Row {
  T *items = new T[N];
  Row() {
#pragma acc enter data copyin(this[0:1]) create(items[0:N])
  }
  ~Row() {
#pragma acc exit data delete(items[0:N], this[0:1])
    delete[] items;
  }
  template <int Step> T ramp();
};

template <class U, int M> template <int Step> U Row<U, M>::ramp() {
#pragma acc parallel loop present(items[0:M])
  for (int i = 0; i < M; i++) items[i] = U(i * Step) / 2;
#pragma acc update self(items[M - 1:1])
  return items[M - 1];
}

int main() {
  int whole[] = {1, 2, 3, 4};
  double real[] = {0.5, 1.5, 2.5};
  std::cout << total(whole, 4, Square()) << ' ' << total(real, 3, Square()) << ' '
            << total(real, 3, Shift{10}) << '\n';
  Row<int, 4> small;
  auto large = std::make_unique<Row<float, 100>>();
  std::cout << small.ramp<1>() << ' ' << small.ramp<3>() << ' ' << large->ramp<1>() << '\n';
}
