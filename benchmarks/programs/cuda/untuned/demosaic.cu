// demosaic.cpp: each thread makes WIDE x ROWS pixels from a window in registers, with wide loads and stores.
// The width must be a multiple of WIDE, and the height of ROWS.
#include "../common.cuh"
#include <cstdint>

struct Pixel { uint16_t red, green, blue; };
template <int WIDE> struct alignas(2 * WIDE) Samples { uint16_t at[WIDE]; };

__device__ uint16_t level(int sixteenths) { return min(max((sixteenths + 8) >> 4, 0), 4095); }

template <int WIDE, int ROWS>
__global__ void demosaic(int width, int height, const uint16_t *__restrict__ raw, Pixel *__restrict__ out) {
  int x0 = (blockIdx.x * blockDim.x + threadIdx.x) * WIDE;
  int y0 = 2 + (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
  if (x0 >= width || y0 >= height - 2) return;
  int w[ROWS + 4][WIDE + 4];
#pragma unroll
  for (int r = 0; r < ROWS + 4; r++) {
    const uint16_t *row = raw + (y0 + r - 2) * width + x0;
    Samples<WIDE> middle = *(const Samples<WIDE> *)row;
    ushort2 left = *(const ushort2 *)(x0 ? row - 2 : row), right = *(const ushort2 *)(row + WIDE);
    w[r][0] = left.x, w[r][1] = left.y, w[r][WIDE + 2] = right.x, w[r][WIDE + 3] = right.y;
#pragma unroll
    for (int c = 0; c < WIDE; c++) w[r][c + 2] = middle.at[c];
  }
#pragma unroll
  for (int r = 2; r < ROWS + 2; r++) {
    Pixel made[WIDE];
#pragma unroll
    for (int c = 2; c < WIDE + 2; c++) {
      int own = w[r][c], near_x = w[r][c - 1] + w[r][c + 1], near_y = w[r - 1][c] + w[r + 1][c];
      int far_x = w[r][c - 2] + w[r][c + 2], far_y = w[r - 2][c] + w[r + 2][c];
      int cross = w[r - 1][c - 1] + w[r - 1][c + 1] + w[r + 1][c - 1] + w[r + 1][c + 1];
      uint16_t same = own;
      if (c % 2 == r % 2) {
        uint16_t green = level(8 * own + 4 * (near_x + near_y) - 2 * (far_x + far_y));
        uint16_t other = level(12 * own + 4 * cross - 3 * (far_x + far_y));
        made[c - 2] = r % 2 ? Pixel{other, green, same} : Pixel{same, green, other};
      } else {
        uint16_t beside = level(10 * own + 8 * near_x - 2 * cross - 2 * far_x + far_y);
        uint16_t above = level(10 * own + 8 * near_y - 2 * cross - 2 * far_y + far_x);
        made[c - 2] = r % 2 ? Pixel{above, same, beside} : Pixel{beside, same, above};
      }
    }
    Pixel *to = out + (y0 + r - 2) * width + x0;
    if (x0 > 0 && x0 + WIDE < width) {
      Samples<WIDE> words[3];
#pragma unroll
      for (int k = 0; k < 3 * WIDE; k++) {
        Pixel p = made[k / 3];
        words[k / WIDE].at[k % WIDE] = k % 3 == 0 ? p.red : k % 3 == 1 ? p.green : p.blue;
      }
#pragma unroll
      for (int k = 0; k < 3; k++) ((Samples<WIDE> *)to)[k] = words[k];
    } else {
#pragma unroll
      for (int c = 0; c < WIDE; c++)
        if (x0 + c >= 2 && x0 + c < width - 2) to[c] = made[c];
    }
  }
}

template <int WIDE, int ROWS> void run(const char *name) {
  int width = 8000, height = 6000, rounds = 100, n = width * height;
  vector<uint16_t> raw(n);
  vector<Pixel> out(n);
  for (int i = 0; i < n; i++) raw[i] = i * 2654435761u >> 20;
  uint16_t *d_raw = up(raw);
  Pixel *d_out = up(out);
  dim3 block(64, 2), grid(parts(width, 64 * WIDE), parts(height - 4, 2 * ROWS));
  double seconds = timed(rounds, [&] {
    demosaic<WIDE, ROWS><<<grid, block>>>(width, height, d_raw, d_out);
  });
  down(out, d_out);
  long long check = 0;
  for (int i = 0; i < n; i++) check += (out[i].red + 2 * out[i].green + 5 * out[i].blue) * (1 + i % 13);
  printf("%s seconds %.6f check %lld\n", name, seconds, check);
  cudaFree(d_raw), cudaFree(d_out);
}

int main() {
  run<2, 4>("demosaic_a");
  run<4, 4>("demosaic_b");
  run<8, 2>("demosaic_c");
}
