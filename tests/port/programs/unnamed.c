/* With an argument, the host uses arrays that its lines do not name. N may change after the port. */
#include <stdio.h>
#include <stdlib.h>
#ifndef N
#define N 1000
#endif

double a[N], b[N], c[N], d[N], e[N], f[N];
struct { const char *name; double *values; } fields[] = {{"a", a}};
double *current = b;
void clear(void) { c[3] = 0; }
void (*hook)(void) = clear;
void choose(double **chosen, double *values) { *chosen = values; }
void farewell(void) { printf("%g\n", d[3]); }

void force(double *x, double *total) {
  for (int k = 0; k < 80; k++)
    for (int i = 0; i < 80; i++) {
      if (N == 1500) total[i] += k;
      x[k * 80 + i] = total[i];
    }
}

void count(double *x) {
  for (int i = 0; i < N; i++) x[2 * i] += i;
}

int main(int argc, char **argv) {
  struct { int n; double *u; } grid;
  grid.n = N;
  grid.u = calloc(grid.n, sizeof(double));
  double *pairs = (double *)calloc(2 * N + 1, sizeof(double)) + 1;
  static double forced[80 * 80], total[80];
  double *chosen;
  choose(&chosen, e);
  size_t address = (size_t)f;
  force(forced, total);
  atexit(farewell);
  for (int t = 0; t < 9; t++) {
    for (int i = 0; i < N; i++) a[i] += i, b[i] += i, c[i] += i, d[i] += i, e[i] += i, f[i] += i;
    for (int i = 0; i < grid.n; i++) grid.u[i] += i;
    count(pairs);
    if (argc > 1) printf("%g %g\n", fields[0].values[3], forced[6399]);
    if (argc > 1) current[3] = 0;
    if (argc > 1) hook();
    if (argc > 1) printf("%g\n", ((double *)address)[3]);
    if (argc > 1) printf("%g\n", chosen[3]);
    if (argc > 1) printf("%g %g %g %g\n", b[3], c[3], grid.u[3], pairs[2 * N - 2]);
    if (argc > 1 && t == 5) exit(0);
  }
}
