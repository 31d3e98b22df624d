// strain.c: a thread keeps one Gauss point's slopes in registers for TRIPS elements. Each warp writes
// its four elements' strains through shared memory, as 16-byte words.
#include "../common.cuh"

constexpr int POINTS = 8, NODES = 8, DIM = 3, OUT = DIM * DIM, THREADS = 128;
struct alignas(16) Corners { float at[NODES][DIM]; };

template <int TRIPS>
__global__ void strains(int n, const Corners *__restrict__ moved, const Corners *__restrict__ slopes,
                        float *__restrict__ strain) {
  __shared__ float4 stage[THREADS / 32][32 * OUT / 4];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  Corners slope = slopes[lane % POINTS];
  for (int trip = 0; trip < TRIPS; trip++) {
    int first = (blockIdx.x * TRIPS + trip) * (THREADS / POINTS) + warp * 4;
    if (first >= n) return;
    Corners u = moved[min(first + lane / POINTS, n - 1)];
    float gradient[DIM][DIM] = {}, *own = (float *)stage[warp] + lane * OUT;
#pragma unroll
    for (int a = 0; a < NODES; a++)
#pragma unroll
      for (int k = 0; k < OUT; k++) gradient[k / DIM][k % DIM] += u.at[a][k / DIM] * slope.at[a][k % DIM];
#pragma unroll
    for (int k = 0; k < OUT; k++) own[k] = 0.5f * (gradient[k / DIM][k % DIM] + gradient[k % DIM][k / DIM]);
    __syncwarp();
    float4 *to = (float4 *)(strain + (size_t)first * POINTS * OUT);
    int words = min(4, n - first) * POINTS * OUT / 4;
#pragma unroll
    for (int k = 0; k < 3; k++)
      if (32 * k + lane < words) to[32 * k + lane] = stage[warp][32 * k + lane];
    __syncwarp();
  }
}

int main() {
  int n = 2000000, rounds = 50;
  vector<Corners> moved(n), slope(POINTS);
  vector<float> strain((size_t)n * POINTS * OUT);
  for (int q = 0; q < POINTS; q++)
    for (int a = 0; a < NODES; a++)
      for (int d = 0; d < DIM; d++) {
        slope[q].at[a][d] = a >> d & 1 ? 0.5f : -0.5f;
        for (int other = 0; other < DIM; other++)
          if (other != d) slope[q].at[a][d] *= (q ^ a) >> other & 1 ? 0.21132487f : 0.78867513f;
      }
  for (int e = 0; e < n; e++)
    for (int a = 0; a < NODES; a++)
      for (int d = 0; d < DIM; d++) moved[e].at[a][d] = (e + 11 * a * a + 37 * d * a) % 101 / 128.0f;
  Corners *d_moved = up(moved), *d_slope = up(slope);
  float *d_strain = up(strain);
  auto run = [&](const char *name, auto kernel, int trips) {
    cudaMemset(d_strain, 0, strain.size() * sizeof(float));
    int blocks = parts(n, trips * THREADS / POINTS);
    double seconds = timed(rounds, [&] { kernel<<<blocks, THREADS>>>(n, d_moved, d_slope, d_strain); });
    down(strain, d_strain);
    double check = 0;
    for (int e = 0; e < n; e++)
      for (int q = 0; q < POINTS; q++)
        for (int k = 0; k < OUT; k++) {
          double value = strain[((size_t)e * POINTS + q) * OUT + k];
          check += value * value * (1 + e % 13 + q + 2 * k);
        }
    printf("%s seconds %.6f check %.9e\n", name, seconds, check);
  };
  run("strain_a", strains<2>, 2);
  run("strain_b", strains<4>, 4);
  run("strain_c", strains<16>, 16);
}
