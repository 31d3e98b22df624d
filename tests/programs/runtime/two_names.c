// Names for the same memory share one block on the device, and each makes its own copies.
#include <stdio.h>
#include <stdlib.h>

static void twice(const double *in, double *out, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) out[i] = 2 * in[i];
}

static void twice_half_written(const double *in, double *out, int n) {
#pragma acc parallel loop copyin(in[0 : n])
  for (int i = 0; i < n; i++) out[i] = 2 * in[i];
}

static void evens_from_odds(const double *odd, double *even, int n) {
#pragma acc parallel loop copyin(odd[0 : 2 * n - 1]) copy(even[0 : 2 * n - 1])
  for (int i = 0; i < n; i++) even[2 * i] = odd[2 * i];
}

static void eliminate(double *m, int n) {
  for (int k = 0; k < n; k++) {
    double *pivot = m + k * n;
#pragma acc parallel loop
    for (int i = k + 1; i < n; i++) {
      double f = m[i * n + k] / pivot[k];
      for (int j = k; j < n; j++) m[i * n + j] -= f * pivot[j];
    }
  }
}

static void add_rows(double **in, double **out, int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) out[i][j] = in[i][j] + 1;
}

int main(void) {
  double a[100], *p = a;
  int order[100];
  for (int i = 0; i < 100; i++) a[i] = i, order[i] = i;
  twice(a, a, 100);
  twice_half_written(a, a, 100);
  printf("in place %g\n", a[99]);
  evens_from_odds(a + 1, a, 50);
  printf("interleaved %g %g\n", a[0], a[98]);

#pragma acc serial loop
  for (int i = 0; i < 100; i++) p[order[i]] = a[i] + 1;
  printf("unknown size %g\n", a[99]);

#pragma acc enter data copyin(a, p[0 : 100])
  twice(a, p, 100);
#pragma acc exit data copyout(a) delete (p[0 : 100])
  printf("one exit %g\n", a[99]);

  int n = 50;
  double *m = malloc(n * n * sizeof *m), *rows[50];
  for (int i = 0; i < n * n; i++) m[i] = i % n == i / n ? n : 1;
  eliminate(m, n);
  printf("pivot %.6f\n", m[n * n - 1]);
  for (int i = 0; i < n; i++) rows[i] = m + i * n;
  add_rows(rows, rows, n);
  printf("rows %.6f\n", m[n * n - 1]);
}
