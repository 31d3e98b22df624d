#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const int n = 6000, hours = 48;
  double *rain = malloc(n * sizeof(double));     // what falls on each field in an hour
  double *water = malloc(n * sizeof(double));    // what stands on it
  double *outflow = malloc(n * sizeof(double));  // what leaves it for the next field
  int fields[4] = {0};                           // how many are dry, damp, wet and flooded
  for (int i = 0; i < n; i++) rain[i] = i % 97 / 100.0, water[i] = 1;

#pragma acc data copy(water[0:n]) create(rain[0:n], outflow[0:n-1]) //: -long
#pragma acc data copy(water[0:n]) create(rain[0:n], outflow[0:n]) //: long -solved
#pragma acc data copy(water[0:n]) copyin(rain[0:n]) create(outflow[0:n]) //: solved
  {
    for (int hour = 1; hour <= hours; hour++) {
#pragma acc parallel loop
      for (int i = 0; i < n; i++) outflow[i] = water[i] / 4;
#pragma acc parallel loop
      for (int i = 1; i < n; i++) water[i] += rain[i] + outflow[i - 1] - outflow[i];
      if (hour % 24 == 0) {
#pragma acc update self(water[n-1:1]) //: solved
        printf("hour %d: the gauge reads %.4f\n", hour, water[n - 1]);
      }
    }

#pragma acc parallel loop copy(fields)
    for (int i = 0; i < n; i++) {
      int state = water[i] < 40 ? water[i] / 10 : 3;
#pragma acc atomic update //: solved
      fields[state]++;
    }
  }

  printf("dry %d, damp %d, wet %d, flooded %d\n", fields[0], fields[1], fields[2], fields[3]);
  free(rain);
  free(water);
  free(outflow);
}
