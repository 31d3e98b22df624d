// acc: -std=c++20
// From GCC 15 on, these functions have assertions in a build that is not optimized.
#include <algorithm>
#include <cstdio>
#include <span>

int main() {
  int values[10], total = 0;
#pragma acc parallel loop copyout(values) reduction(+ : total)
  for (int i = 0; i < 10; i++) {
    std::span<int> all(values, 10);
    all[i] = std::clamp(i, 2, 6);
    total += all[i];
  }
  std::printf("%d %d %d\n", values[0], values[9], total);
}
