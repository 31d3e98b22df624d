// expect: not-present b Add `copy(b[0:(n + 1)])` to the `data` of line 9
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 16, a[16], (*b)[3] = (int (*)[3])malloc((n + 1) * sizeof *b);
  for (int i = 0; i < n; i++) a[i] = b[i][2] = i;

#pragma acc data copyin(a)
#pragma acc parallel loop default(present)
  for (int i = 0; i < n; i++) b[i + 1][0] = a[i] + b[i][2];
  printf("%d\n", b[n][0]);
}
