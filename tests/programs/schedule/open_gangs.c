// A `gang` that the source does not name must not break private results or the order of loops.
#include <stdio.h>

enum { N = 200 };
static double r[N], x[N], lower[N][N], grid[N][N];

static void private_results(int n) {
#pragma acc parallel loop seq
  for (int t = 0; t < 3; t++) {
    double w[N];
#pragma acc loop vector
    for (int j = 0; j < n; j++) w[j] = j + t;
#pragma acc loop vector
    for (int j = 0; j < n; j++) r[j] += w[n - 1 - j];
  }
  printf("private array: %g\n", r[0]);

#pragma acc parallel loop seq
  for (int i = 0; i < n; i++) {
    double s = 0;
#pragma acc loop vector reduction(+ : s)
    for (int j = 0; j < n; j++) s += j;
    r[i] = s;
  }
  printf("vector reduction: %g\n", r[n - 1]);

  double total = 0;
#pragma acc parallel
  for (int i = 0; i < n; i++) {
    total = 0;
#pragma acc loop reduction(+ : total)
    for (int j = 0; j <= i; j++) total += j;
    r[i] = total;
  }
  printf("open reduction: %g\n", r[n - 1]);

#pragma acc parallel num_gangs(1)
  {
    total = 0;
#pragma acc loop gang reduction(+ : total)
    for (int j = 0; j < n; j++) total += 2;
    r[0] = total;
  }
  printf("one gang: %g\n", r[0]);

#pragma acc parallel num_gangs(4)
  for (int t = 0; t < 3; t++) {
    double named = 0, open = 0;
#pragma acc loop vector reduction(+ : named)
    for (int j = 0; j < n; j++) named += j;
#pragma acc loop reduction(+ : open)
    for (int j = 0; j < n; j++) open += j;
    r[t] = named + open;
  }
  printf("repeated by four gangs: %g\n", r[1]);

#pragma acc parallel
  {
    double table[N];
#pragma acc loop
    for (int j = 0; j < n; j++) table[j] = j + 1;
#pragma acc loop gang
    for (int j = 0; j < n; j++) r[j] = table[n - 1 - j];
  }
  printf("each gang's table: %g %g\n", r[0], r[n - 1]);
}

static void orderings(int n) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) lower[i][j] = 0.01;
#pragma acc parallel loop auto
  for (int i = 0; i < n; i++) {
    double s = 0;
#pragma acc loop auto
    for (int j = 0; j < i; j++) s += lower[i][j] * x[j];
    x[i] = 1 - s;
  }
  printf("substitution: %.6f\n", x[n - 1]);

#pragma acc parallel
  {
#pragma acc loop auto
    for (int i = 0; i < n; i++) x[i] = i;
#pragma acc loop auto
    for (int i = 0; i < n; i++) r[i] = x[n - 1 - i];
  }
  printf("two auto loops: %g %g\n", r[0], r[n - 1]);

#pragma acc parallel loop seq
  for (int t = 1; t < n; t++)
#pragma acc loop vector
    for (int i = 0; i < n; i++) grid[t][i] = grid[t - 1][n - 1 - i] + 1;
  printf("passes: %g %g\n", grid[n - 1][0], grid[n - 1][n - 1]);

#pragma acc parallel
  for (int t = 1; t <= n; t++)
#pragma acc loop
    for (int i = 0; i < t; i++) x[i] += 1;
  printf("growing passes: %g %g\n", x[0], x[n / 2]);
}

int main(void) {
  private_results(N);
  orderings(N);
}
