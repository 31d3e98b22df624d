// regression.f90: the 27 sums stay in registers, and each load brings WIDE rows. WIDE must divide n.
#include "../common.cuh"

constexpr int M = 6, SUMS = M * (M + 3) / 2, THREADS = 256;
template <int WIDE> struct alignas(4 * WIDE) Floats { float at[WIDE]; };

template <int WIDE>
__global__ void __launch_bounds__(THREADS, 2)
normal(int n, const float *__restrict__ x, const float *__restrict__ y, const float *__restrict__ weight,
       double *__restrict__ total) {
  using Wide = Floats<WIDE>;
  double sum[SUMS] = {};
  for (int i = blockIdx.x * THREADS + threadIdx.x; i < n / WIDE; i += gridDim.x * THREADS) {
    Wide xs[M], ys = ((const Wide *)y)[i], ws = ((const Wide *)weight)[i];
#pragma unroll
    for (int a = 0; a < M; a++) xs[a] = ((const Wide *)(x + a * n))[i];
#pragma unroll
    for (int r = 0; r < WIDE; r++) {
      int k = 0;
#pragma unroll
      for (int b = 0; b < M; b++) {
        double scaled = (double)ws.at[r] * xs[b].at[r];
        sum[k++] += scaled * ys.at[r];
#pragma unroll
        for (int a = b; a < M; a++) sum[k++] += scaled * xs[a].at[r];
      }
    }
  }
  __shared__ double part[THREADS / 32][SUMS];
#pragma unroll
  for (int k = 0; k < SUMS; k++) {
    double value = warp_sum(sum[k]);
    if (threadIdx.x % 32 == 0) part[threadIdx.x / 32][k] = value;
  }
  __syncthreads();
  if (threadIdx.x >= SUMS) return;
  double value = 0;
  for (int warp = 0; warp < THREADS / 32; warp++) value += part[warp][threadIdx.x];
  atomicAdd(&total[threadIdx.x], value);
}

int main() {
  int n = 12000000, rounds = 100;
  vector<float> x(n * M), y(n), weight(n);
  for (int a = 1; a <= M; a++)
    for (int i = 1; i <= n; i++) x[(a - 1) * n + i - 1] = i * (2 * a + 1) % (1009 + 2 * a) / 1024.0f;
  for (int i = 1; i <= n; i++) {
    y[i - 1] = x[i - 1] + 2 * x[3 * n + i - 1] + i % 31 / 64.0f;
    weight[i - 1] = 1 + i % 7 / 8.0f;
  }
  vector<double> total(SUMS);
  float *d_x = up(x), *d_y = up(y), *d_weight = up(weight);
  double *d_total = up(total);
  auto run = [&](const char *name, auto kernel, int blocks) {
    double seconds = timed(rounds, [&] {
      cudaMemsetAsync(d_total, 0, SUMS * sizeof(double));
      kernel<<<blocks, THREADS>>>(n, d_x, d_y, d_weight, d_total);
      down(total, d_total);
    });
    double check = 0;
    for (int b = 1, k = 0; b <= M; b++) {
      check += total[k++] * b;
      for (int a = b; a <= M; a++) check += total[k++] * (a + M * b);
    }
    printf("%s seconds %.6f check %.9e\n", name, seconds, check);
  };
  run("regression_a", normal<2>, 132 * 2);
  run("regression_b", normal<4>, 132 * 2);
  run("regression_c", normal<4>, 132 * 4);
}
