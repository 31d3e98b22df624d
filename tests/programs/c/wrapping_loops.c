// Loops that end when an unsigned variable wraps round, with the same value as start and bound.
#include <stdio.h>

int main(int argc, char **argv) {
  int n = 7 + argc, a[9] = {0};
#pragma acc serial copy(a)
  {
    for (size_t i = n - 1; i <= n - 1; i--) a[i] = a[i + 1] + 1;
    for (unsigned i = n; i <= n; i -= 2) a[i] += 10;
    unsigned k = n;
    while (n >= k && a[k] >= 0) a[k--] += 100;
  }
  for (int i = 0; i < 9; i++) printf(" %d", a[i]);
  printf("\n");
}
