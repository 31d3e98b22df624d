// In OpenACC 3.4, a lambda's level comes from the loops and the calls in it.
#include <cstdio>

#pragma acc routine gang
void add_one(int *row) {
#pragma acc loop gang
  for (int j = 0; j < 64; j++) row[j] += 1;
}

int main() {
  int a[4][64];
  auto fill = [](int *row, int value) {
#pragma acc loop vector
    for (int j = 0; j < 64; j++) row[j] = value + j;
  };
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 4; i++) fill(a[i], 100 * i);
  auto pass_on = [](int *row) { add_one(row); };
#pragma acc parallel num_gangs(4) copy(a)
  pass_on(a[3]);
  std::printf("%d\n", a[3][63]);
}
