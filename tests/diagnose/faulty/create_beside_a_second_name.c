// expect: uninitialized-device a `a[0]`
// `next` shares the block of `a`, and its subscripts give only an over-estimate of its extent.
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = 7 + argc, *a = malloc(2 * n * sizeof *a), *next = a + 1, sum = 0;
  for (int i = 0; i < 2 * n; i++) a[i] = i + 1;
#pragma acc serial create(a[0:n]) copy(sum)
  for (int i = 0; i < n; i++) {
    sum += a[i];
    if (i % 3 == 0) next[i] = 5;
  }
  printf("%d\n", sum);
}
