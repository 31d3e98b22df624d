// References that name an element of an array, one another, or one whole array twice.
#include <cstdio>
#include <vector>

constexpr int N = 1000;

static void subtract(double *p, int n, const double &m) {
#pragma acc kernels copy(p[0:n])
  for (int i = 0; i < n; i++) p[i] -= m;
}

static void local_reference(double *__restrict p, int n) {
  double &m = p[10];
#pragma acc kernels copy(p[0:n])
  for (int i = 0; i < n; i++) p[i] += m;
}

static void add_up(long &sum, const long &step) {
#pragma acc kernels copy(sum)
  for (int i = 0; i < 20; i++) sum += step;
}

static void shift(double (&to)[N], double (&from)[N]) {
#pragma acc kernels copy(to)
  for (int i = 1; i < N; i++) to[i] = from[i - 1] + 1;
}

static void number(int *p, const int &n) {
#pragma acc kernels
  for (int i = 0; i < n; i++) p[i] = i;
}

int main() {
  static int numbers[N];
  number(numbers, N);
  std::printf("%d\n", numbers[N - 1]);

  static double v[N];
  for (int i = 0; i < N; i++) v[i] = i + 1;
  subtract(v, N, v[10]);
  std::printf("%g %g\n", v[0], v[N - 1]);
  v[10] = 1;
  local_reference(v, N);
  std::printf("%g %g\n", v[0], v[N - 1]);
  long total = 1;
  add_up(total, total);
  std::printf("%ld\n", total);
  shift(v, v);
  std::printf("%g\n", v[N - 1]);

  std::vector<double> w(N, 1.0);
  double &middle = w[N / 2], *data = w.data();
#pragma acc kernels copy(data[0:N])
  for (int i = 0; i < N; i++) data[i] += middle;
  std::printf("%g %g\n", w[0], w[N - 1]);
}
