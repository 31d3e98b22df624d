// The count and the sum of the readings in each of 64 bands, as reductions of arrays.
#include <cstdio>
#include <vector>
#include "clock.h"

int main() {
  const int bands = 64;
  int n = 40000000, count[bands];
  long sum[bands];
  std::vector<float> heights(n);
  std::vector<int> readings(n);
  for (int i = 0; i < n; i++) heights[i] = (i * 2654435761u >> 20) * 0.25f, readings[i] = i % 1000;
  float *height = heights.data();
  int *reading = readings.data();
  double start = 0, stop, all = 0;
#pragma acc data copyin(height[0:n], reading[0:n])
  {
    for (int round = 0; round <= 40; round++) {
      if (round == 1) start = now();
      for (int band = 0; band < bands; band++) count[band] = sum[band] = 0;
#pragma acc parallel loop reduction(+:count, sum)
      for (int i = 0; i < n; i++) {
        int band = int(height[i] * 0.0625f);
        count[band]++;
        sum[band] += reading[i];
      }
    }
    stop = now();
  }
  for (int band = 0; band < bands; band++) all += double(sum[band]) / count[band] * band;
  std::printf("moments seconds %.6f check %.8e\n", stop - start, all);
}
