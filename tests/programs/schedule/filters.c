/* Filters along a signal that is long enough for a GPU's threads to take neighbouring results.
 * The signal starts at each alignment, and its length is no multiple of anything. */
#include <stdio.h>
#include <stdlib.h>
enum { N = 1300021, ROOM = N + 64, RADIUS = 3 };

static void weighted(const float *in, float *out, const float *weight, int n, int taps) {
#pragma acc parallel loop present(in[0:n], out[0:n], weight[0:taps])
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < taps; k++) sum += weight[k] * in[i + k];
    out[i] = sum;
  }
}

static long centred(const short *in, double *out, int n) {
  long all = 0;
#pragma acc parallel loop present(in[0:n], out[0:n]) reduction(+:all)
  for (int i = RADIUS; i < n - RADIUS; i++) {
    int sum = in[i];
    for (int k = -RADIUS; k <= RADIUS; k++) sum += (k + 5) * in[i - k];
    out[i] += sum;
    all += sum;
  }
  return all;
}

int main(void) {
  float *in = malloc(ROOM * sizeof *in), *out = calloc(ROOM, sizeof *out), weight[40];
  short *levels = malloc(ROOM * sizeof *levels);
  double *smooth = calloc(ROOM, sizeof *smooth);
  for (int i = 0; i < ROOM; i++) in[i] = levels[i] = i * 2654435761u >> 26;
  for (int k = 0; k < 40; k++) weight[k] = k % 5 - 1;
#pragma acc data copyin(in[0:ROOM], levels[0:ROOM], weight) copy(out[0:ROOM], smooth[0:ROOM])
  for (int shift = 0; shift < 3; shift++) {
    weighted(in + shift, out + shift / 2, weight, N - shift, 37 - 16 * shift);
    long all = centred(levels + shift, smooth, N - shift);
#pragma acc update self(out[0:ROOM], smooth[0:ROOM])
    unsigned long hash = 0;
    for (int i = 0; i < ROOM; i++) hash = hash * 1000003 + (long)out[i] + 7 * (long)smooth[i];
    printf("%ld %lu\n", all, hash);
  }
}
