// A reference to a `restrict` pointer, or a lambda's, is that same pointer.
#include <cstdio>
#include <vector>

static void run(int *__restrict x, int n) {
  int *__restrict &p = x;
  auto before = [&](int i) { return x[i - 1]; };
#pragma acc kernels copy(x[0 : n])
  for (int i = 1; i < n; i++) p[i] = x[i - 1] + 1;
#pragma acc kernels copy(x[0 : n])
  for (int i = 1; i < n; i++) x[i] += before(i) % 7;
}

int main() {
  std::vector<int> a(200000);
  run(a.data(), a.size());
  std::printf("%d\n", a.back());
}
