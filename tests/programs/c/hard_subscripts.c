// Subscripts too hard for the solver: it gives up in time, and the loop keeps its order.
#include <stdio.h>

int a[6000];

static void mix(int n, int m, int p) {
#pragma acc kernels
  for (int i = n - 1; i >= p; i--)
    if (i % 2) a[2000 + (i + m) / 2] = a[2000 + (2 * i + m) % 7] + i;
}

int main(void) {
  mix(20, 25, 2);
  printf("%d\n", a[2020]);
}
