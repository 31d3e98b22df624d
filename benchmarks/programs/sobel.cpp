// The edges of a grey image, by Sobel's operator.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>
#include "clock.h"

static void find_edges(const uint8_t *in, uint8_t *out, int width, int height) {
#pragma acc parallel loop collapse(2) present(in, out)
  for (int y = 1; y < height - 1; y++)
    for (int x = 1; x < width - 1; x++) {
      int above = (y - 1) * width + x, here = y * width + x, below = (y + 1) * width + x;
      int gx = in[above + 1] + 2 * in[here + 1] + in[below + 1] - in[above - 1] - 2 * in[here - 1] - in[below - 1];
      int gy = in[below - 1] + 2 * in[below] + in[below + 1] - in[above - 1] - 2 * in[above] - in[above + 1];
      out[here] = std::min(std::abs(gx) + std::abs(gy), 255);
    }
}

int main() {
  int width = 7680, height = 4322, n = width * height;
  std::vector<uint8_t> image(n), edges(n);
  for (int k = 0; k < n; k++) image[k] = k * 2654435761u >> 26;
  uint8_t *in = image.data(), *out = edges.data();
  double start = 0, stop;
#pragma acc data copyin(in[0:n]) copy(out[0:n])
  {
    for (int round = 0; round <= 100; round++) {
      if (round == 1) start = now();
      find_edges(in, out, width, height);
    }
    stop = now();
  }
  long all = 0;
  for (int each : edges) all += each;
  std::printf("sobel seconds %.6f check %ld\n", stop - start, all);
}
