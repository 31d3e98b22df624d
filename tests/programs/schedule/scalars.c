/* Scalars that no clause names: temporaries, flags, counters, and sizes that the device works out. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = 5000 * argc, *a = malloc(n * sizeof *a), *b = malloc(n * sizeof *b);
  int weight = -1, where = -1, seen = 0, count = 1 << 20, i, j;
  long sum = 0;
  for (i = 0; i < n; i++) a[i] = i % 3, b[i] = 0;

#pragma acc parallel loop copyin(a[0:n]) copyout(b[0:n])
  for (i = 0; i < n; i++) {
    if (a[i] == 0) weight = 10;
    else if (a[i] == 1) weight = 20;
    else if (a[i] == 2) weight = 30;
    b[i] = weight;
  }
#pragma acc kernels loop independent copyin(a[0:n]) copy(b[0:n])
  for (i = 0; i < n; i++) {
    if (a[i]) weight = i;
    b[i] += 1;
    if (a[i]) b[i] += weight;
  }
  for (i = 0; i < n; i++) sum += b[i] * (i % 7L);
  printf("%ld\n", sum);

#pragma acc kernels loop independent copyin(b[0:n])
  for (i = 0; i < n; i++)
    if (b[i] == 4021) where = i;
#pragma acc parallel loop gang copyin(a[0:n]) copyout(b[0:50])
  for (i = 0; i < 50; i++) {
    seen = 0;
#pragma acc loop vector
    for (j = 0; j < 100; j++)
      if (a[j] == i) seen = 1;
    b[i] = seen + j;
  }
  printf("%d %d %d\n", where, b[2], b[3]);

#pragma acc data copyin(a[0:n]) copy(b[0:n]) create(count)
  {
#pragma acc serial
    count = a[2] * 100;
#pragma acc parallel loop
    for (i = 0; i < count; i++) b[i] = -i;
  }
  printf("%d\n", b[199]);

  /* One variable counts a loop of the host, and then a parallel loop. */
  int *restrict c = a, *restrict d = b;
#pragma acc kernels copy(c[0:n], d[0:n])
  {
    for (i = 1; i < 4; i++)
      for (j = 0; j < n; j++) c[j] = c[j] * 2 + i;
    for (i = 0; i < 300; i++) {
      int steps[i + 1];
      steps[0] = c[i];
      for (j = 1; j <= i; j++) steps[j] = steps[j - 1] + 1;
      d[i] = steps[i];
    }
  }
  printf("%d %d\n", d[0], d[299]);
  free(a), free(b);
}
