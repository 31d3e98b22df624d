// Rows, columns and short loops in long nests.
#include "common.cuh"

constexpr int ROWS = 9001, COLS = 7003;
__global__ void along(const double *__restrict__ a, const double *__restrict__ x, double *t) {
  __shared__ double part[8];
  double s = 0;
#pragma unroll 8
  for (int c = threadIdx.x; c < COLS; c += 256) s += a[blockIdx.x * COLS + c] * x[c];
  s = warp_sum(s);
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = s;
  __syncthreads();
  if (!threadIdx.x) { for (int w = 1; w < 8; w++) s += part[w]; t[blockIdx.x] = s; }
}
__global__ void across(const double *__restrict__ a, const double *__restrict__ t, double *y) {
  int c = blockIdx.x * 256 + threadIdx.x, end = min(ROWS, (int)blockIdx.y * 64 + 64);
  if (c >= COLS) return;
  double s = 0;
#pragma unroll 8
  for (int r = blockIdx.y * 64; r < end; r++) s += a[r * COLS + c] * t[r];
  atomicAdd(y + c, s);
}
void both_ways() {
  vector<double> a((size_t)ROWS * COLS), x(COLS), t(ROWS), y(COLS);
  for (size_t k = 0; k < a.size(); k++) a[k] = k % 3;
  for (int c = 0; c < COLS; c++) x[c] = c % 2;
  double *A = up(a), *X = up(x), *T = up(t), *Y = up(y), start = 0;
  for (int round = 0; round <= 20; round++) {
    if (round == 1) start = now();
    along<<<ROWS, 256>>>(A, X, T); cudaDeviceSynchronize();
    cudaMemsetAsync(Y, 0, COLS * 8);
    across<<<dim3((COLS + 255) / 256, (ROWS + 63) / 64), 256>>>(A, T, Y); cudaDeviceSynchronize();
  }
  double took = now() - start, all = 0;
  down(y, Y); for (double v : y) all += v;
  printf("both_ways seconds %.6f check %.0f\n", took, all);
}

// The work arrays are a thread's own: in registers if the loops are unrolled whole, else in local memory.
constexpr int COLUMNS = 720 * 360, LEVELS = 60;
template <int UNROLL> __global__ void heat(const float *__restrict__ depth, float *__restrict__ t) {
  int at = blockIdx.x * 128 + threadIdx.x;
  float passed[LEVELS], down[LEVELS + 1];
  down[0] = 300;
#pragma unroll UNROLL
  for (int k = 0; k < LEVELS; k++) {
    passed[k] = 1 / (1 + depth[at + k * COLUMNS]);
    down[k + 1] = down[k] * passed[k] + (1 - passed[k]) * t[at + k * COLUMNS];
  }
  float up = 0.3f * down[LEVELS];
#pragma unroll UNROLL
  for (int k = LEVELS - 1; k >= 0; k--) {
    float &here = t[at + k * COLUMNS];
    here += 0.01f * (1 - passed[k]) * (down[k] + up - 2 * here);
    up = up * passed[k] + (1 - passed[k]) * here;
  }
}
void columns() {
  vector<float> depth(COLUMNS * LEVELS), t(depth), result(t);
  for (int k = 0; k < COLUMNS * LEVELS; k++) depth[k] = 0.125f * ((k % 720 + k / 720 % 360 + k / COLUMNS + 3) % 4), t[k] = 201 + k / COLUMNS;
  auto *D = up(depth);
  auto run = [&](auto kernel, int unroll) {
    auto *T = up(t);
    double took = timed(40, [&] { kernel<<<COLUMNS / 128, 128>>>(D, T); });
    down(result, T);
    printf("columns_%d seconds %.6f check %.8e\n", unroll, took, sum_of(result));
  };
  run(heat<4>, 4), run(heat<LEVELS>, LEVELS);
}

// A thread for each row of each matrix, so that neighbouring threads read neighbouring elements.
__global__ void apply(const double *__restrict__ a, const double *__restrict__ x, double *__restrict__ y, int rows) {
  int row = blockIdx.x * 256 + threadIdx.x, cell = row / 5;
  if (row >= rows) return;
  double sum = y[row];
#pragma unroll
  for (int l = 0; l < 5; l++) sum += a[cell * 20 + l * 5 + row] * x[cell * 5 + l];
  y[row] = sum;
}
void cells() {
  int n = 100 * 100 * 90; vector<double> a(25 * n), x(5 * n), y(5 * n);
  for (int c = 0; c < n; c++) for (int m = 0; m < 5; m++) {
    x[5 * c + m] = (m + c / 100 % 100 + c / 10000 + 3) % 4;
    for (int l = 0; l < 5; l++) a[25 * c + 5 * m + l] = (l + m + c % 100 + 3) % 3;
  }
  auto *A = up(a), *X = up(x), *Y = up(y);
  double took = timed(100, [&] { apply<<<parts(5 * n, 256), 256>>>(A, X, Y, 5 * n); });
  down(y, Y);
  printf("cells seconds %.6f check %.0f\n", took, sum_of(y));
}

int main() { both_ways(), columns(), cells(); }
