// Rebuilds a colour picture from a camera's RGGB mosaic with gradient-corrected 5 x 5 filters.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <vector>
#include "../clock.h"

struct Pixel { uint16_t red, green, blue; };

#pragma acc routine seq
static uint16_t level(int sixteenths) { return std::min(std::max((sixteenths + 8) >> 4, 0), 4095); }

int main() {
  int width = 8000, height = 6000, rounds = 100, n = width * height;
  std::vector<uint16_t> mosaic(n);
  std::vector<Pixel> picture(n);
  for (int i = 0; i < n; i++) mosaic[i] = i * 2654435761u >> 20;
  const uint16_t *raw = mosaic.data();
  Pixel *out = picture.data();
  double start = 0, seconds;
#pragma acc data copyin(raw[0:n]) copy(out[0:n])
  {
    for (int round = 0; round <= rounds; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop collapse(2)
      for (int y = 2; y < height - 2; y++)
        for (int x = 2; x < width - 2; x++) {
          int at = y * width + x, own = raw[at];
          int near_x = raw[at - 1] + raw[at + 1], near_y = raw[at - width] + raw[at + width];
          int far_x = raw[at - 2] + raw[at + 2], far_y = raw[at - 2 * width] + raw[at + 2 * width];
          int cross = raw[at - width - 1] + raw[at - width + 1] + raw[at + width - 1] + raw[at + width + 1];
          uint16_t same = own;
          if (x % 2 == y % 2) {
            uint16_t green = level(8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y));
            uint16_t other = level(12 * own + 4 * cross - 3 * (far_x + far_y));
            out[at] = y % 2 ? Pixel{other, green, same} : Pixel{same, green, other};
          } else {
            uint16_t beside = level(10 * own + 8 * near_x - 2 * cross - 2 * far_x + far_y);
            uint16_t above = level(10 * own + 8 * near_y - 2 * cross - 2 * far_y + far_x);
            out[at] = y % 2 ? Pixel{above, same, beside} : Pixel{beside, same, above};
          }
        }
    }
    seconds = now() - start;
  }
  long long check = 0;
  for (int i = 0; i < n; i++) check += (out[i].red + 2 * out[i].green + 5 * out[i].blue) * (1 + i % 13);
  printf("demosaic seconds %.6f check %lld\n", seconds, check);
}
