// A 7 x 7 bilateral filter, which smooths an image but keeps its edges.
#include <cmath>
#include <cstdio>
#include <vector>
#include "clock.h"

constexpr int radius = 3, span = 2 * radius + 1;

static void smooth(const float *in, float *out, const float *nearness, int width, int height, float sharpness) {
#pragma acc parallel loop collapse(2) present(in[0:width*height], out[0:width*height], nearness[0:span*span])
  for (int y = radius; y < height - radius; y++)
    for (int x = radius; x < width - radius; x++) {
      float centre = in[y * width + x], sum = 0, weights = 0;
      for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
          float value = in[(y + dy) * width + x + dx], gap = value - centre;
          float weight = nearness[(dy + radius) * span + dx + radius] * std::exp(-sharpness * gap * gap);
          sum += weight * value;
          weights += weight;
        }
      out[y * width + x] = sum / weights;
    }
}

int main() {
  int width = 3840, height = 2160, n = width * height;
  std::vector<float> noisy(n), smoothed(n);
  for (int k = 0; k < n; k++) noisy[k] = (k % width / 50 + k / width / 30) % 3 * 0.25f + (1u * k * k * 2654435761u >> 24) / 1024.0f;
  float nearness[span * span], *in = noisy.data(), *out = smoothed.data();
  for (int k = 0; k < span * span; k++) {
    int dy = k / span - radius, dx = k % span - radius;
    nearness[k] = std::exp(-(dx * dx + dy * dy) / 8.0f);
  }
  double start = 0, stop, all = 0;
#pragma acc data copyin(in[0:n], nearness) copy(out[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
      smooth(in, out, nearness, width, height, 30);
    }
    stop = now();
  }
  for (double each : smoothed) all += each * each;
  std::printf("bilateral seconds %.6f check %.8e\n", stop - start, all);
}
