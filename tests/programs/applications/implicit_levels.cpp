// In OpenACC 3.4, a lambda's level comes from the loops in it.
#include <cstdio>

int main() {
  int a[4][64];
  auto fill = [](int *row, int value) {
#pragma acc loop vector
    for (int j = 0; j < 64; j++) row[j] = value + j;
  };
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 4; i++) fill(a[i], 100 * i);
  std::printf("%d\n", a[3][63]);
}
