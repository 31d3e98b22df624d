#include <math.h>
#include <stdio.h>

#pragma acc routine vector
void normalise(double *row, int n) {
  double squares = 0;
#pragma acc loop vector reduction(+:squares)
  for (int i = 0; i < n; i++) squares += row[i] * row[i];
#pragma acc loop vector
  for (int i = 0; i < n; i++) row[i] /= sqrt(squares);
}

static double a[2000][900];

int main(void) {
  for (int r = 0; r < 2000; r++)
    for (int i = 0; i < 900; i++) a[r][i] = r + 1;

#pragma acc parallel loop gang copy(a)
  for (int r = 0; r < 2000; r++) normalise(a[r], 900);

  printf("%.6f %.6f\n", a[0][0], a[1999][899]);
}
