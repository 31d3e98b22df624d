/* Pointers that change places, a size that a callee knows by another name, a global in a routine,
 * a host that reads and writes between the loops, and a loop that must stay in order. */
#include <stdio.h>
#include <stdlib.h>
#define SIDE 40

double weight = 0.25;

double mean(const double *u, int at, int width) {
  return weight * (u[at - 1] + u[at + 1] + u[at - width] + u[at + width]);
}

void sweep(const double *from, double *to, int m) {
  int i, j;
  for (i = 1; i < m - 1; i++)
    for (j = 1; j < m - 1; j++) to[i * m + j] = mean(from, i * m + j, m);
}

void show(const double *u, int m) {
  for (int k = 0; k < m * m; k += 401) printf(" %.6f", u[k]);
  printf("\n");
}

int main(void) {
  int n = SIDE;
  double *a = calloc(n * n, sizeof *a), *b = calloc(n * n, sizeof *b);
  for (int step = 0; step < 40; step++) {
    a[n * n / 2 + 1] = step;
    sweep(a, b, n);
    double *old = a;
    a = b;
    b = old;
    if (step % 20 == 0) {
      weight = 0.24;
      show(a, n);
    }
  }
  for (int k = 1; k < n * n; k++) a[k] += a[k - 1]; /* stays */
  printf("%.6f\n", a[n * n - 1]);
  free(a);
  free(b);
}
