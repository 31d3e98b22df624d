// Pixels of three bytes to shades of grey, through a table.
#include <cstdint>
#include <cstdio>
#include <vector>
#include "clock.h"

struct Pixel { uint8_t red, green, blue; };

int main() {
  int n = 48000000;
  std::vector<Pixel> picture(n);
  std::vector<uint8_t> shades(n);
  uint8_t curve[256];
  for (int k = 0; k < 256; k++) curve[k] = k * k / 255;
  for (int i = 0; i < n; i++) picture[i] = {uint8_t(i / 5), uint8_t(i / 11), uint8_t(i % 251)};
  const Pixel *in = picture.data();
  uint8_t *out = shades.data();
  double start = 0, stop;
#pragma acc data copyin(in[0:n], curve) copyout(out[0:n])
  {
    for (int round = 0; round <= 100; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) out[i] = curve[(77 * in[i].red + 150 * in[i].green + 29 * in[i].blue) >> 8];
    }
    stop = now();
  }
  long all = 0;
  for (int each : shades) all += each;
  std::printf("grey seconds %.6f check %ld\n", stop - start, all);
}
