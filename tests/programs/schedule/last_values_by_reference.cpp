// A last value reaches the host through a reference, a member and a lambda's capture.
#include <cstdio>

static double v[100];

static void fill(int n, double &last, int &i) {
#pragma acc kernels
  for (i = 0; i < n; i += 3) last = i, v[i] = last;
}

struct Filler {
  double last = -1;
  void run(int n) {
#pragma acc kernels
    for (int i = 0; i < n; i++) last = 2 * i, v[i] = last;
  }
};

static int calls(int n) {
  static int previous = -1;
  int before = previous;
#pragma acc kernels
  for (int i = 0; i < n; i++) previous = i, v[i] = previous;
  return before;
}

int main() {
  double last = -1;
  int at = -1;
  fill(100, last, at);
  std::printf("%g %d\n", last, at);

  Filler filler;
  filler.run(100);
  std::printf("%g\n", filler.last);

  double x = -1;
  auto show = [&] { std::printf("%g\n", x); };
#pragma acc kernels
  for (int i = 0; i < 100; i++) x = i + 1, v[i] = x;
  show();

  calls(10);
  std::printf("%d\n", calls(20));
}
