// ruin.cpp: a thread for each path (a), or lanes that start a new path as soon as theirs ends,
// taking it by stride (b) or from their block's counter (c).
#include "../common.cuh"
#include <cstdint>

struct Random {
  uint64_t state;
  __device__ explicit Random(uint64_t seed) : state(seed * 0x9e3779b97f4a7c15u) { state ^= state >> 29; }
  __device__ double uniform() {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t(state >> 32) + 0.5) / 4294967296.0;
  }
  __device__ double exponential(double mean) { return -mean * log(uniform()); }
};
struct Insurer { double capital, premium, mean_wait, mean_claim, horizon; };

template <bool COUNTER> __global__ void simulate(int paths, uint64_t seed, Insurer firm, double *total) {
  __shared__ int taken;
  int share = (paths + gridDim.x - 1) / gridDim.x, first = blockIdx.x * share;
  int path = first + threadIdx.x, end = min(first + share, paths), ruined = 0;
  if (COUNTER) {
    if (!threadIdx.x) taken = first + blockDim.x;
    __syncthreads();
  }
  Random random(seed + path);
  double time = 0, claims = 0, lifetimes = 0;
  while (__any_sync(~0u, path < end)) {
    time += random.exponential(firm.mean_wait);
    claims += random.exponential(firm.mean_claim);
    bool survived = time > firm.horizon;
    if (path < end && (survived || claims > firm.capital + firm.premium * time)) {
      if (!survived) ruined++, lifetimes += time;
      path = COUNTER ? atomicAdd(&taken, 1) : path + blockDim.x;
      random = Random(seed + path), time = claims = 0;
    }
  }
  block_add(total, (double)ruined);
  __syncthreads();
  block_add(total + 1, lifetimes);
}

int main() {
  int paths = 2000000, rounds = 10;
  Insurer firm{5, 1.05, 1, 1, 300};
  vector<double> total(2);
  double *d_total = up(total);
  auto run = [&](const char *name, auto kernel, int blocks) {
    uint64_t round = 0;
    double check = 0;
    double seconds = timed(rounds, [&] {
      cudaMemsetAsync(d_total, 0, 2 * sizeof(double));
      kernel<<<blocks, 256>>>(paths, round++ * paths + 1, firm, d_total);
      down(total, d_total);
      check += total[0] + total[1];
    });
    printf("%s seconds %.6f check %.9e\n", name, seconds, check);
  };
  run("ruin_a", simulate<false>, parts(paths, 256));
  run("ruin_b", simulate<false>, 132 * 4);
  run("ruin_c", simulate<true>, 132 * 4);
}
