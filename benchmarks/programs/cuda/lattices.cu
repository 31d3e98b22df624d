// Lattices and Monte Carlo.
#include "common.cuh"

constexpr int CELLS = 2048, ROW = CELLS + 2, PLANE = ROW * ROW;
__global__ void relax(const float *__restrict__ f, float *__restrict__ g) {
  constexpr int cx[] = {0, 1, 0, -1, 0, 1, -1, -1, 1}, cy[] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
  int at = (blockIdx.y + 1) * ROW + 1 + blockIdx.x * 256 + threadIdx.x;
  float arrived[9], density = 0;
#pragma unroll
  for (int q = 0; q < 9; q++) density += arrived[q] = f[at + q * PLANE - cy[q] * ROW - cx[q]];
#pragma unroll
  for (int q = 0; q < 9; q++) g[at + q * PLANE] = 0.5f * arrived[q] + 0.0625f * density;
}
void lattice() {
  vector<float> f(9 * PLANE), g(f.size());
  for (int k = 0; k < 9 * PLANE; k++) f[k] = (k % ROW + 2 * (k / ROW % ROW) + k / PLANE + 1) % 5;
  auto *F = up(f), *G = up(g);
  double took = timed(100, [&] { relax<<<dim3(CELLS / 256, CELLS), 256>>>(F, G); }), all = 0;
  down(g, G); for (float v : g) all += v;
  printf("lattice seconds %.6f check %.0f\n", took, all);
}

// The edges wrap round with no division, and each thread loads for several rows before it stores.
constexpr int SPINS = 6000;
__constant__ float chances[5] = {1, 1, 1, 0.17f, 0.03f};
template <int ROWS> __global__ void flip(signed char *spin, int colour, unsigned seed) {
  __shared__ float chance[5];
  if (threadIdx.x < 5) chance[threadIdx.x] = chances[threadIdx.x];
  __syncthreads();
  int half = blockIdx.x * 256 + threadIdx.x, at[ROWS], me[ROWS], near[ROWS];
  if (half >= SPINS / 2) return;
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    int i = blockIdx.y * ROWS + r, j = 2 * half + ((r + colour) & 1);
    const signed char *p = spin + (at[r] = i * SPINS + j);
    me[r] = *p;
    near[r] = p[i == SPINS - 1 ? -i * SPINS : SPINS] + p[i ? -SPINS : (SPINS - 1) * SPINS] + p[j == SPINS - 1 ? -j : 1] + p[j ? -1 : SPINS - 1];
  }
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    unsigned s = seed + at[r];
    s = (s ^ s >> 16) * 0x7FEB352Du, s = (s ^ s >> 15) * 0x846CA68Bu;
    if ((s >> 8) / 16777216.0f < chance[(me[r] * near[r] + 4) >> 1]) spin[at[r]] = -me[r];
  }
}
void ising() {
  vector<signed char> spin(SPINS * SPINS), result(spin);
  for (int k = 0; k < SPINS * SPINS; k++) spin[k] = k % 5 ? 1 : -1;
  auto run = [&](auto kernel, int rows) {
    auto *S = up(spin);
    int round = 0;
    double took = timed(100, [&] { kernel<<<dim3(parts(SPINS / 2, 256), SPINS / rows), 256>>>(S, round % 2, round * 40000000u), round++; });
    down(result, S);
    printf("ising_%d seconds %.6f check %.0f\n", rows, took, sum_of(result));
  };
  run(flip<4>, 4), run(flip<8>, 8);
}

__device__ float uniform(unsigned &state) { return (state = state * 48271ull % 2147483647) / 2147483648.0f; }
__global__ void simulate(int paths, int days, double *payoff) {
  int path = 1 + blockIdx.x * 256 + threadIdx.x;
  unsigned state = 1 + path * 1103515245ull % 2147483646;
  float price = 100, mean = 0;
  for (int day = 0; day < days; day++) {
    float radius = sqrtf(-2 * logf(uniform(state))), normal = radius * cosf(6.2831853f * uniform(state));
    mean += price *= expf(0.0001f + 0.02f * normal);
  }
  block_add<double>(payoff, path <= paths ? fmaxf(mean / days - 100, 0) : 0);
}
void asian() {
  int paths = 2000000; vector<double> payoff(1);
  auto *P = up(payoff);
  double took = timed(10, [&] { cudaMemsetAsync(P, 0, 8); simulate<<<parts(paths, 256), 256>>>(paths, 100, P); down(payoff, P); });
  printf("asian seconds %.6f check %.8e\n", took, payoff[0] / paths);
}

int main() { lattice(), ising(), asian(); }
