// A 5 by 5 filter over the three colours of an image of bytes.
#include <cstdio>
#include <vector>
#include "clock.h"

template <int Radius>
void blur(const unsigned char *in, unsigned char *out, int height, int width) {
#pragma acc parallel loop collapse(2) present(in[0:height*width*3], out[0:height*width*3])
  for (int y = Radius; y < height - Radius; y++)
    for (int x = Radius; x < width - Radius; x++)
      for (int colour = 0; colour < 3; colour++) {
        int sum = 0;
        for (int dy = -Radius; dy <= Radius; dy++)
          for (int dx = -Radius; dx <= Radius; dx++) sum += in[((y + dy) * width + x + dx) * 3 + colour];
        out[(y * width + x) * 3 + colour] = sum / ((2 * Radius + 1) * (2 * Radius + 1));
      }
}

int main() {
  const int height = 2160, width = 3840, n = height * width * 3;
  std::vector<unsigned char> picture(n), result(n);
  for (int k = 0; k < n; k++) picture[k] = k * 7 % 251;
  unsigned char *in = picture.data(), *out = result.data();
  double start = 0, stop;
#pragma acc data copyin(in[0:n]) copy(out[0:n])
  {
    for (int round = 0; round <= 20; round++) {
      if (round == 1) start = now();
      blur<2>(in, out, height, width);
    }
    stop = now();
  }
  long sum = 0;
  for (unsigned char each : result) sum += each;
  std::printf("blur seconds %.6f check %ld\n", stop - start, sum);
}
