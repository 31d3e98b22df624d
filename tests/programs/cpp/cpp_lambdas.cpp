// Lambdas made on the host and on the device, as loop bodies and with directives of their own.
#include <cstdio>
#include <functional>
#include <vector>

template <class Body> void for_all(int n, Body body) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) body(i);
}

template <class Term> double sum_of(int n, const Term &term) {
  double sum = 0;
#pragma acc parallel loop reduction(+: sum)
  for (int i = 0; i < n; i++) sum += term(i);
  return sum;
}

template <class Iterator, class Change> void apply(Iterator first, Iterator end, Change change) {
#pragma acc parallel loop
  for (Iterator at = first; at < end; ++at) *at = change(*at);
}

template <class T> void axpy(int n, T a, const T *x, T *y) {
  for_all(n, [=](int i) { y[i] += a * x[i]; });
}

template <class Body> void backwards(int n, Body body) {
  for_all(n, [=](int i) { body(n - 1 - i); });
}

struct Signal {
  std::vector<float> samples = std::vector<float>(10, 1);
  float gain = 2;
  void amplify() {
    for_all(10, [this](int i) { samples[i] *= gain; });
    auto shift = [&](auto by) {
#pragma acc parallel loop
      for (int i = 0; i < 10; i++) samples[i] += by * gain;
    };
    shift(1);
    shift(0.25);
  }
};

int main() {
  const int n = 100;
  double *x = new double[n], *y = new double[n], a = 2;
  char narrow = 3;
  short wider = 7;
#pragma acc enter data create(x[0:n], y[0:n])
  for_all(n, [=](int i) {
    x[i] = narrow * i + wider;
    y[i] = a;
  });
  for_all(n, [&, narrow](int i) {
    if (i == n - 1) return;
    y[i] += a * x[i] + narrow;
  });
  axpy(n, a, x, y);
  backwards(n, [=](int i) { y[i] += i; });
  backwards(n, [=](int i) { y[i] *= 2; });
  apply(y, y + n, std::negate<double>());
  std::vector<float> p(n, 1), q(n, 2);
  axpy(n, 0.5f, p.data(), q.data());
  printf("%g %g %g\n", sum_of(n, [=](int i) { return y[i]; }),
         sum_of(n, [&](auto i) { return p[i] * q[i]; }), sum_of(4, [](int i) { return i; }));

  int large = 0;
  for_all(n, [&](int i) {
    if (x[i] > 50) {
#pragma acc atomic
      large++;
    }
  });
  double table[3] = {1, 2, 3}, total = 0;
  auto line = [=, steep = a + 1](double t) { return steep * t + table[1]; };
  a = table[1] = 100;  // too late for `line`
#pragma acc parallel loop reduction(+: total)
  for (int i = 0; i < n; i++) {
    auto near = [&](int j) { return p[j] + i; };
    auto both = [&, twice = 2 * i](int j) { return near(j) + near(0) + twice; };
    auto half = [](int j) { return j / 2; };
    auto third = [](int j) { return j / 3; };
    auto add = [&](double term) { total += term; };
    add(line(x[i]) + both(i) + half(i) - third(i));
  }
#pragma acc exit data delete(x[0:n], y[0:n])
  Signal signal;
  signal.amplify();
  printf("%d %g %g\n", large, total, signal.samples[9]);
}
