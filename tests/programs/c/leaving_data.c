// A data region ends wherever its block is left, and a `declare` with its function.
#include <openacc.h>
#include <stdio.h>

static int a[4];

static int early(int stop) {
#pragma acc data copy(a)
  {
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) a[i] += 1;
    if (stop) return 1;
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) a[i] += 10;
  }
  return 0;
}

static void declared(int *b, int n) {
#pragma acc declare copy(b[0:n])
#pragma acc parallel loop present(b)
  for (int i = 0; i < n; i++) b[i] += 100;
}

int main(void) {
  early(1);
  early(0);
  for (int round = 0; round < 5; round++) {
#pragma acc data copy(a[:])
#pragma acc data present(a[1:])
    {
      if (round == 0) continue;
#pragma acc serial
      a[2] += 1000;
      if (round == 2) break;
    }
  }
  declared(a, 2);
  printf("%d %d %d %d\n", a[0], a[2], a[3], acc_is_present(a, sizeof a));
}
