// windrose.c: 16-byte loads, and COPIES interleaved tables in each block's shared memory.
#include "../common.cuh"

enum { OCTANTS = 8, SPEEDS = 32, ROSE = OCTANTS * SPEEDS, CELLS = ROSE + OCTANTS };

template <int COPIES>
__global__ void count(int n, float gust, const float *__restrict__ east, const float *__restrict__ north,
                      unsigned *__restrict__ table) {
  __shared__ unsigned own[CELLS][COPIES];
  for (int k = threadIdx.x; k < CELLS * COPIES; k += blockDim.x) own[k / COPIES][k % COPIES] = 0;
  __syncthreads();
  int copy = threadIdx.x % COPIES, thread = blockIdx.x * blockDim.x + threadIdx.x;
  auto add = [&](float u, float v) {
    float speed = sqrtf(u * u + v * v);
    int octant = 4 * (v < 0) + 2 * (u < 0) + (fabsf(u) < fabsf(v));
    atomicAdd(&own[octant * SPEEDS + min((int)speed, SPEEDS - 1)][copy], 1);
    if (speed > gust) atomicAdd(&own[ROSE + octant][copy], 1);
  };
#pragma unroll 2
  for (int i = thread; i < n / 4; i += gridDim.x * blockDim.x) {
    float4 u = ((const float4 *)east)[i], v = ((const float4 *)north)[i];
    add(u.x, v.x), add(u.y, v.y), add(u.z, v.z), add(u.w, v.w);
  }
  if (thread < n % 4) add(east[n - 1 - thread], north[n - 1 - thread]);
  __syncthreads();
  for (int k = threadIdx.x; k < CELLS; k += blockDim.x) {
    unsigned sum = 0;
    for (int c = 0; c < COPIES; c++) sum += own[k][(c + k) % COPIES];
    if (sum) atomicAdd(&table[k], sum);
  }
}

int main() {
  int n = 40000000, rounds = 100;
  vector<float> east(n), north(n);
  unsigned seed = 1;
  for (int i = 0; i < n; i++) {
    seed = seed * 1664525 + 1013904223;
    east[i] = ((int)(seed >> 24) + (int)(seed >> 16 & 255) - 200) / 16.0f;
    seed = seed * 1664525 + 1013904223;
    north[i] = ((int)(seed >> 24) + (int)(seed >> 16 & 255) - 240) / 16.0f;
  }
  float *d_east = up(east), *d_north = up(north);
  auto run = [&](const char *name, auto kernel, int blocks, int threads) {
    vector<unsigned> table(CELLS);
    unsigned *d_table = up(table);
    double seconds = timed(rounds, [&] { kernel<<<blocks, threads>>>(n, 18, d_east, d_north, d_table); });
    down(table, d_table);
    long long check = 0;
    for (int k = 0; k < CELLS; k++) check += (long long)table[k] * (1 + k % ROSE);
    printf("%s seconds %.6f check %lld\n", name, seconds, check);
  };
  run("windrose_a", count<1>, 132 * 4, 512);
  run("windrose_b", count<8>, 132 * 4, 512);
  run("windrose_c", count<32>, 132 * 2, 1024);
}
