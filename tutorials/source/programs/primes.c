#include <stdio.h>

#define N 200000
static int list[N];

int main(void) {
  int found = 0;

#pragma acc parallel loop copy(found, list)
  for (int n = 2; n < N; n++) {
    int d = 2, slot;
    while (d * d <= n && n % d) d++;
    if (d * d > n) {
#pragma acc atomic capture //: solved
      slot = found++;
      list[slot] = n;
    }
  }

  long sum = 0;
  for (int i = 0; i < found; i++) sum += list[i];
  printf("%d primes, which add up to %ld\n", found, sum);
}
