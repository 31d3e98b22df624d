// After `kernels` and `serial`, the host has the numbers that a sequential run would leave.
#include <stdio.h>

enum { N = 100 };
static double a[N][N], v[1003];
static int keys[1000], hit[1000], global;

static void scalars(int n) {
  int found = -1;
  keys[617] = 42;
#pragma acc kernels
  for (int i = 0; i < 1000; i++)
    if (keys[i] == 42) found = i, hit[found] = 1;
  printf("found: %d\n", found);

  found = -1;
#pragma acc kernels loop independent
  for (int i = 0; i < 1000; i++)
    if (keys[i] == 42) found = i, hit[found] = 2;
  printf("promised: %d %d\n", found, hit[617]);

  double x = -1;
#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) x = i + j, a[i][j] = x;
  printf("last of a nest: %g\n", x);

#pragma acc kernels
  for (int i = 0; i < n; i++)
    for (int j = n; j < N; j++) x = i, a[i][j] = x;
  printf("never written: %g\n", x);

#pragma acc kernels async(1)
  for (int i = 0; i < n; i++) x = 2 * i, v[i] = x;
#pragma acc wait(1)
  printf("async: %g\n", x);

#pragma acc kernels
  for (int i = 0; i < n; i++) global = 3 * i, v[i] = global;
}

static void counters(int n) {
  int i = 0, j = -1, k = -1, t = -1;
#pragma acc kernels
  for (i = 0; i + 3 < 1003; i += 4) v[i] = v[i + 1] = v[i + 2] = v[i + 3] = 1;
  printf("remainder from: %d\n", i);

#pragma acc kernels
  for (i = n; i < N; i++)
    for (j = 0; j < n; j++) a[i][j] = 0;
  printf("empty: %d %d\n", i, j);

#pragma acc kernels async
  for (t = 0; t < 3; t++)
    for (i = 1; i < n; i++)
      for (j = n - 1; j > 0; j -= 2) a[i][j] += t;
#pragma acc wait
  printf("run by the host: %d %d %d\n", t, i, j);

#pragma acc kernels
  for (i = 0; i < n; i++)
    for (j = i; j < n - 5; j++)
      for (k = 0; k < j; k++) a[i][j] += 1;
  printf("ragged: %d %d %d\n", i, j, k);

#pragma acc kernels
  for (i = 0; i < keys[617]; i++) v[i] = 0;
  printf("bound on the device: %d\n", i);

#pragma acc serial
  for (i = 0; i < 1000; i++)
    if (keys[i]) break;
  printf("serial search: %d\n", i);

#pragma acc parallel copy(i)
  for (i = 0; i < n - 2; i++) v[i] = 0;
  printf("in a data clause: %d\n", i);

#pragma acc serial loop
  for (i = 0; i < n; i += 7) v[i] = 0;
  printf("serial loop: %d\n", i);
}

static void bound_on_the_device(int n) {
  int passes = 3;
#pragma acc enter data copyin(passes)
#pragma acc serial present(passes)
  passes = 6;
#pragma acc kernels
  for (int t = 0; t < passes; t++)
    for (int i = 0; i < n; i++) v[i] += 1;
#pragma acc exit data delete(passes)
  printf("passes: %g\n", v[1]);
}

int main(int argc, char **argv) {
  scalars(N - 1 + argc);
  printf("global: %d\n", global);
  counters(N - 1 + argc);
  bound_on_the_device(N - 1 + argc);
}
