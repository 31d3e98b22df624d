// An array keeps the lengths that it was declared with, whatever becomes of their variables.
#include <stdio.h>
#include <stdlib.h>

#pragma acc routine seq
static double trace(int n, int m, double a[n][m]) {
  double sum = 0;
  m = 0;
  for (int i = 0; i < n; i++) sum += a[i][i];
  return sum;
}

static void fill(int rows, int columns, double a[rows][columns]) {
#pragma acc parallel loop collapse(2) copyout(a)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) a[i][j] = 10 * i + j;
}

int main(int argc, char **argv) {
  int n = 2 + argc, m = 5;
  typedef double row[m];
  double a[n][m], sum = 0;
  row *b = malloc(n * sizeof *b);
  float (*c)[n][m] = calloc(2, sizeof *c);
  double *flat = malloc(sizeof a);
  fill(n, m, a);
  m = 1000;
#pragma acc parallel loop copyin(a) copyout(b[:n], flat[:15]) copy(c[1:1])
  for (int i = 0; i < n; i++) {
    int columns = sizeof a[0] / sizeof a[0][0];
    double (*view)[columns] = (double (*)[columns])flat;
    for (int j = 0; j < columns; j++) view[i][j] = c[1][i][j] = b[i][j] = a[i][j] + 1;
  }
#pragma acc serial copy(sum)
  sum = trace(n, 5, a);
  printf("%g %g %g %g %g\n", b[2][4], c[1][1][3], c[0][1][3], flat[7], sum);
}
