// Histograms and reductions of arrays.
#include "common.cuh"

__global__ void scatter(const int *home, double *charge, int n) { int i = blockIdx.x * 256 + threadIdx.x; if (i < n) atomicAdd(charge + home[i], 0.5); }
void deposit() {
  int n = 30000000; vector<int> home(n); vector<double> charge(100000);
  for (int i = 0; i < n; i++) home[i] = (i + 1) * 7919L % 100000;
  auto *H = up(home); auto *C = up(charge);
  double start = now(), all = 0;
  for (int round = 0; round < 50; round++) { scatter<<<(n + 255) / 256, 256>>>(H, C, n); cudaDeviceSynchronize(); }
  double took = now() - start;
  down(charge, C); for (double v : charge) all += v;
  printf("deposit seconds %.6f check %.0f\n", took, all);
}

// Sixteen pixels in each load, and a table for each block.
__global__ void tally(const uint4 *__restrict__ pixels, int *counts, int n) {
  __shared__ int own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    uint4 four = pixels[i];
    for (unsigned word : {four.x, four.y, four.z, four.w})
      for (int shift = 0; shift < 32; shift += 8) atomicAdd(own + (word >> shift & 255), 1);
  }
  __syncthreads();
  atomicAdd(counts + threadIdx.x, own[threadIdx.x]);
}
void shades() {
  int n = 100000000; vector<unsigned char> pixels(n); vector<int> counts(256);
  for (int i = 0; i < n; i++) pixels[i] = i * 2654435761u >> 24;
  auto *P = up(pixels); auto *C = up(counts);
  double took = timed(10, [&] { tally<<<1056, 256>>>((uint4 *)P, C, n / 16); });
  down(counts, C);
  printf("shades seconds %.6f check %d\n", took, counts[1] + 2 * counts[255]);
}

// Each thread has a column of totals in shared memory.
constexpr int KINDS = 12;
__global__ void total_up(const int2 *__restrict__ kind, const double2 *__restrict__ amount, int n, double *total) {
  __shared__ double own[KINDS][256];
  for (int k = 0; k < KINDS; k++) own[k][threadIdx.x] = 0;
#pragma unroll 4
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    int2 k = kind[i]; double2 a = amount[i];
    own[k.x - 1][threadIdx.x] += a.x, own[k.y - 1][threadIdx.x] += a.y;
  }
  __syncthreads();
  for (int k = threadIdx.x / 32; k < KINDS; k += 8) {
    double sum = 0;
    for (int t = threadIdx.x % 32; t < 256; t += 32) sum += own[k][t];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) atomicAdd(total + k, sum);
  }
}
void classes() {
  int n = 20000000; vector<int> kind(n); vector<double> amount(n), total(KINDS);
  for (int i = 1; i <= n; i++) kind[i - 1] = 1 + i % 1009 * 31 % KINDS, amount[i - 1] = i % 9;
  auto *K = up(kind); auto *A = up(amount), *T = up(total);
  double took = timed(50, [&] { cudaMemsetAsync(T, 0, 8 * KINDS); total_up<<<1056, 256>>>((int2 *)K, (double2 *)A, n / 2, T); down(total, T); });
  printf("classes seconds %.6f check %.0f\n", took, total[0] + 2 * total[KINDS - 1]);
}

// A table of 32-bit counts for each block, which takes a few atoms against all the others.
constexpr int ATOMS = 12000, BINS = 1000;
__global__ void count_pairs(const double *__restrict__ x, double box, unsigned long long *counts) {
  __shared__ unsigned own[BINS];
  for (int k = threadIdx.x; k < BINS; k += 256) own[k] = 0;
  __syncthreads();
  const double *y = x + ATOMS, *z = y + ATOMS, cut = box / 2, width = cut / BINS;
  for (int i = blockIdx.x; i < ATOMS; i += gridDim.x) {
    double xi = x[i], yi = y[i], zi = z[i];
    for (int j = threadIdx.x; j < ATOMS; j += 256) {
      double dx = xi - x[j], dy = yi - y[j], dz = zi - z[j];
      dx -= box * round(dx / box), dy -= box * round(dy / box), dz -= box * round(dz / box);
      double r = sqrt(dx * dx + dy * dy + dz * dz);
      if (r < cut) atomicAdd(own + int(r / width), 1);
    }
  }
  __syncthreads();
  for (int k = threadIdx.x; k < BINS; k += 256) if (own[k]) atomicAdd(counts + k, own[k]);
}
void pairs() {
  vector<double> x(3 * ATOMS); vector<unsigned long long> counts(BINS);
  for (int k = 0; k < 3 * ATOMS; k++) x[k] = (1u * k * k * 2654435761u >> 12) * (37.0 / (1 << 20));
  auto *X = up(x); auto *C = up(counts);
  double took = timed(10, [&] { count_pairs<<<ATOMS / 2, 256>>>(X, 37, C); }), all = 0;
  down(counts, C); for (int k = 0; k < BINS; k++) all += double(k) * counts[k];
  printf("pairs seconds %.6f check %.0f\n", took, all);
}

int main() { deposit(), shades(), classes(), pairs(); }
