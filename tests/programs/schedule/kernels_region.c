/* A `kernels` region means what its statements mean in sequence, however it is cut up. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
  int n = 3000 * argc, steps = 5, found = -1, i, t;
  double *restrict a = malloc(n * sizeof *a), *restrict b = malloc(n * sizeof *b);
  double sum = 0, last = 0, scale = 0, change = 1e9;
#pragma acc kernels
  {
    const int half = n / 2;
    double mean;
    for (i = 0; i < n; i++) a[i] = b[i] = i % 10;
    for (t = 0; t < steps; t++) {
      for (i = 1; i < n - 1; i++) b[i] = a[i - 1] + a[i + 1] + t;
      if (t % 2 == 0)
        for (i = 0; i < n; i++) a[i] = b[i] / 2;
    }
    for (i = 0; i < half; i++) sum += a[i];
    mean = sum / half;
    scale = (int)mean;
    for (i = 0; i < n; i++) {
      last = a[i] * scale;
      b[i] = last + 1;
    }
    for (int k = 0; k < n; k++)
      if (b[k] > 50) {
        found = k;
        break;
      }
    while (change > 1) {
      change = 0;
      for (int k = 0; k < n; k++) {
        a[k] /= 2;
        change = a[k] > change ? a[k] : change;
      }
    }
  }
  printf("%g %g %g %d %g %g\n", sum, scale, last, found, change, a[7]);

  /* Rows that overlap: the loops cannot be told to be independent until `width` is known. */
  for (int width = 40; width >= 20; width -= 20) {
    for (i = 0; i < n; i++) a[i] = 1;
#pragma acc kernels copy(a[0:n])
    for (int r = 0; r < 50; r++)
      for (int c = 0; c < 40; c++) a[r * width + c] = 2 * a[r * width + c] + r;
    printf("%g %g\n", a[45], a[999]);
  }

  double *p = a, *q = b;
#pragma acc kernels copy(a[0:n], b[0:n])
  for (t = 0; t < 3; t++) {
#pragma acc loop independent
    for (i = 0; i < n; i++) q[i] = p[n - 1 - i] + 1;
    double *held = p;
    p = q, q = held;
  }
  printf("%g %g\n", a[0], b[0]);

  /* Loops whose ends only the device knows. */
  int pass, halvings = 0;
#pragma acc kernels copy(a[0:n]) async(2)
  {
    for (pass = 1; pass <= 100; pass++) {
      double most = 0;
      for (i = 0; i < n; i++) most = a[i] > most ? a[i] : most;
      if (most < 1) break;
      for (i = 0; i < n; i++) a[i] /= 3;
    }
    do {
      if (a[0] > 0)
        for (i = 0; i < n; i++) a[i] += pass;
    } while (++halvings < 3);
    for (int width = 1; width < n; width *= 8)
#pragma acc loop independent
      for (i = 0; i < n; i++) a[i] += i % width;
  }
#pragma acc wait
  printf("%d %d %g\n", pass, halvings, a[n - 1]);
  free(a), free(b);
}
