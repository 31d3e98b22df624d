/* The prices of calls and puts, by the formula of Black and Scholes. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

#pragma acc routine seq
static double normal(double d) { return 0.5 * erfc(-d * 0.7071067811865476); }

int main(void) {
  int n = 8000000;
  double *price = malloc(n * 8), *strike = malloc(n * 8), *years = malloc(n * 8);
  double *call = malloc(n * 8), *put = malloc(n * 8), rate = 0.02, volatility = 0.3;
  for (int i = 0; i < n; i++) price[i] = 5 + i % 251 * 0.1, strike[i] = 1 + i % 97, years[i] = 0.25 + i % 39 * 0.25;
  double start = 0, stop, all = 0;
#pragma acc data copyin(price[0:n], strike[0:n], years[0:n]) copyout(call[0:n], put[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        double spread = volatility * sqrt(years[i]), owed = strike[i] * exp(-rate * years[i]);
        double d = (log(price[i] / strike[i]) + (rate + 0.5 * volatility * volatility) * years[i]) / spread;
        double first = normal(d), second = normal(d - spread);
        call[i] = price[i] * first - owed * second;
        put[i] = owed * (1 - second) - price[i] * (1 - first);
      }
    }
    stop = now();
  }
  for (int i = 0; i < n; i++) all += 2 * call[i] + put[i];
  printf("options seconds %.6f check %.8e\n", stop - start, all);
}
