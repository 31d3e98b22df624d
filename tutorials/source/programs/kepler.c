#include <math.h>
#include <stdio.h>

// Solves Kepler's equation, E - e sin E = M, by Newton's method.
#pragma acc routine seq //: routine
double anomaly(double mean, double e) {
  double angle = mean;
  for (int step = 0; step < 6; step++)
    angle -= (angle - e * sin(angle) - mean) / (1 - e * cos(angle));
  return angle;
}

int main(void) {
  const int n = 500000;
  const double e = 0.2056;  // Mercury's orbit
  double sum = 0;

#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < n; i++) sum += 1 - e * cos(anomaly(2 * M_PI * i / n, e));

  printf("mean distance %.8f; theory says %.8f\n", sum / n, 1 + e * e / 2);
}
