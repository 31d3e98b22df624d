/* A filter of 48 taps along a signal. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"
#define TAPS 48

int main(void) {
  int n = 30720000;
  float *signal = malloc((n + TAPS) * sizeof *signal), *out = malloc(n * sizeof *out), weight[TAPS];
  for (int i = 0; i < n + TAPS; i++) signal[i] = i % 23;
  for (int k = 0; k < TAPS; k++) weight[k] = k % 5 - 1;
  double start = 0, stop, all = 0;
#pragma acc data copyin(signal[0:n+TAPS], weight) copyout(out[0:n])
  {
    for (int round = 0; round <= 30; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        float sum = 0;
        for (int k = 0; k < TAPS; k++) sum += weight[k] * signal[i + k];
        out[i] = sum;
      }
    }
    stop = now();
  }
  for (int i = 0; i < n; i++) all += out[i];
  printf("taps seconds %.6f check %.0f\n", stop - start, all);
}
