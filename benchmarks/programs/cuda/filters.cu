// Filters on images.
#include "common.cuh"

// The weights are in constant memory, and eight rows of results share their loads.
constexpr int WIDTH = 6004, HEIGHT = 4004;
__constant__ float weights[25];
__global__ void convolve(const float *__restrict__ in, float *__restrict__ out) {
  int x = 2 + blockIdx.x * 128 + threadIdx.x, at = (2 + blockIdx.y * 8) * WIDTH + x;
  if (x >= WIDTH - 2) return;
#pragma unroll
  for (int row = 0; row < 8; row++) {
    float sum = 0;
#pragma unroll
    for (int k = 0; k < 25; k++) sum += weights[k] * in[at + (row + k / 5 - 2) * WIDTH + k % 5 - 2];
    out[at + row * WIDTH] = sum;
  }
}
void filter() {
  vector<float> in(WIDTH * HEIGHT), out(in.size()), table(25);
  for (size_t k = 0; k < in.size(); k++) in[k] = k % 7;
  for (int k = 0; k < 25; k++) table[k] = k % 3;
  cudaMemcpyToSymbol(weights, table.data(), sizeof weights);
  auto *I = up(in), *O = up(out);
  double took = timed(50, [&] { convolve<<<dim3((WIDTH + 127) / 128, (HEIGHT - 4) / 8), 128>>>(I, O); }), all = 0;
  down(out, O); for (float v : out) all += v;
  printf("filter seconds %.6f check %.0f\n", took, all);
}

// Plain byte loads, with a window that slides down the rows.
template <int WIDTH, int ROWS> __global__ void edges(const unsigned char *__restrict__ in, unsigned char *__restrict__ out) {
  int x = blockIdx.x * 256 + threadIdx.x, at = (1 + blockIdx.y * ROWS) * WIDTH + x, across[ROWS + 2], smooth[ROWS + 2];
  if (x < 1 || x >= WIDTH - 1) return;
#pragma unroll
  for (int k = 0; k < ROWS + 2; k++) {
    const unsigned char *p = in + at + (k - 1) * WIDTH;
    across[k] = p[1] - p[-1], smooth[k] = p[-1] + 2 * p[0] + p[1];
  }
#pragma unroll
  for (int k = 0; k < ROWS; k++) out[at + k * WIDTH] = min(abs(across[k] + 2 * across[k + 1] + across[k + 2]) + abs(smooth[k + 2] - smooth[k]), 255);
}
void sobel() {
  constexpr int width = 7680, height = 4322;
  vector<unsigned char> in(width * height), out(in);
  for (int k = 0; k < width * height; k++) in[k] = k * 2654435761u >> 26;
  auto *I = up(in), *O = up(out);
  auto run = [&](auto kernel, int rows) {
    double took = timed(100, [&] { kernel<<<dim3(width / 256, (height - 2) / rows), 256>>>(I, O); });
    down(out, O);
    printf("sobel_%d seconds %.6f check %.0f\n", rows, took, sum_of(out));
  };
  run(edges<width, 8>, 8), run(edges<width, 16>, 16);
}

// The same exchanges in registers, and rows of results that share their loads.
template <int W, int ROWS> __global__ void middle(const unsigned short *__restrict__ in, unsigned short *__restrict__ out) {
  int x = 1 + blockIdx.x * 128 + threadIdx.x, at = (1 + blockIdx.y * ROWS) * W + x;
  if (x >= W - 1) return;
#pragma unroll
  for (int row = 0; row < ROWS; row++) {
    int w[9];
#pragma unroll
    for (int k = 0; k < 9; k++) w[k] = in[at + (row + k / 3 - 1) * W + k % 3 - 1];
#pragma unroll
    for (int i = 0; i < 5; i++)
#pragma unroll
      for (int j = i + 1; j < 9; j++) { int low = min(w[i], w[j]); w[j] = max(w[i], w[j]), w[i] = low; }
    out[at + row * W] = w[4];
  }
}
void median() {
  constexpr int width = 5002, height = 4002;
  vector<unsigned short> in(width * height), out(in);
  for (int k = 0; k < width * height; k++) in[k] = k * 2654435761u >> 20;
  auto *I = up(in), *O = up(out);
  auto run = [&](auto kernel, int rows) {
    double took = timed(50, [&] { kernel<<<dim3(parts(width - 2, 128), (height - 2) / rows), 128>>>(I, O); });
    down(out, O);
    printf("median_%d seconds %.6f check %.0f\n", rows, took, sum_of(out));
  };
  run(middle<width, 4>, 4), run(middle<width, 8>, 8);
}

int main() { filter(), sobel(), median(); }
