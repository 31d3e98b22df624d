// The nearest of 32 centres to each point, as in k-means.
#include <cstdio>
#include <vector>
#include "clock.h"

int main() {
  constexpr int n = 10000000, centres = 32, dims = 4;
  std::vector<float> points(n * dims), means(centres * dims);
  std::vector<int> labels(n);
  for (int k = 0; k < n * dims; k++) points[k] = k % 29;
  for (int k = 0; k < centres * dims; k++) means[k] = k * 7 % 31;
  const float *point = points.data(), *mean = means.data();
  int *label = labels.data();
  double start = 0, stop;
#pragma acc data copyin(point[0:n*dims], mean[0:centres*dims]) copyout(label[0:n])
  {
    for (int round = 0; round <= 20; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        float least = 1e30f;
        int best = 0;
        for (int c = 0; c < centres; c++) {
          float distance = 0;
          for (int d = 0; d < dims; d++) {
            float gap = point[i * dims + d] - mean[c * dims + d];
            distance += gap * gap;
          }
          if (distance < least) least = distance, best = c;
        }
        label[i] = best;
      }
    }
    stop = now();
  }
  long all = 0;
  for (int each : labels) all += each;
  std::printf("nearest seconds %.6f check %ld\n", stop - start, all);
}
