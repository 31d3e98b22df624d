// An array of variable length may hold structs that need no constructor.
#include <cstdio>

struct Pair { int key; double value; };

int main() {
  double sums[50];
#pragma acc parallel loop
  for (int i = 0; i < 50; i++) {
    Pair row[i + 1], grid[2][i + 1];
    for (int j = 0; j <= i; j++) row[j] = {i - j, 0.5 * j}, grid[1][j] = row[j];
    sums[i] = 0;
    for (int j = 0; j <= i; j++) sums[i] += j * grid[1][row[j].key].value;
  }
  std::printf("%g %g\n", sums[3], sums[49]);
}
