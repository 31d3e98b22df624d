// rumour.c: LANES lanes share each vertex's edges.
#include "../common.cuh"
#include <utility>

typedef unsigned long long Bits;
constexpr int THREADS = 256, VERTICES = 512;  // for each block

template <int LANES>
__global__ void spread(int n, const int *__restrict__ first, const int *__restrict__ neighbour,
                       const Bits *__restrict__ heard, Bits *__restrict__ next, int *changed) {
  int lane = threadIdx.x % LANES, count = 0;
  for (int k = threadIdx.x / LANES; k < VERTICES; k += THREADS / LANES) {
    int v = blockIdx.x * VERTICES + k;
    Bits known = 0, own = 0;
    if (v < n) {
      own = heard[v];
      for (int e = first[v] + lane, end = first[v + 1]; e < end; e += 4 * LANES) {
        int from[4];
#pragma unroll
        for (int u = 0; u < 4; u++) from[u] = e + u * LANES < end ? neighbour[e + u * LANES] : -1;
#pragma unroll
        for (int u = 0; u < 4; u++) known |= from[u] >= 0 ? heard[from[u]] : 0;
      }
    }
    for (int o = LANES / 2; o; o /= 2) known |= __shfl_xor_sync(~0u, known, o);
    if (v < n && lane == 0) next[v] = known | own, count += (known | own) != own;
  }
  block_add(changed, count);
}

int main() {
  int n = 4000000, rounds = 50;
  vector<int> first(n + 1), changed(1);
  for (int v = 0; v < n; v++) first[v + 1] = first[v] + (v % 97 ? 4 + (v * 2654435761u >> 28) : 120);
  vector<int> neighbour(first[n]);
  unsigned seed = 1;
  for (int v = 0; v < n; v++)
    for (int e = first[v]; e < first[v + 1]; e++) {
      seed = seed * 1664525 + 1013904223;
      neighbour[e] = (v + n + (int)(seed >> 20) - 2048) % n;
    }
  int *d_first = up(first), *d_neighbour = up(neighbour), *d_changed = up(changed);
  auto run = [&](const char *name, auto kernel) {
    vector<Bits> heard(n);
    for (int r = 0; r < 64; r++) heard[n / 64 * r] = 1ull << r;
    Bits *d_heard = up(heard), *d_next = up(heard);
    long long check = 0, round = 0;
    double seconds = timed(rounds, [&] {
      cudaMemsetAsync(d_changed, 0, sizeof(int));
      kernel<<<parts(n, VERTICES), THREADS>>>(n, d_first, d_neighbour, d_heard, d_next, d_changed);
      down(changed, d_changed);
      check += changed[0] * ++round;
      std::swap(d_heard, d_next);
    });
    down(heard, d_heard);
    for (int v = 0; v < n; v++) check += heard[v] % 1009 * (1 + v % 13);
    printf("%s seconds %.6f check %lld\n", name, seconds, check);
    cudaFree(d_heard), cudaFree(d_next);
  };
  run("rumour_a", spread<2>);
  run("rumour_b", spread<4>);
  run("rumour_c", spread<8>);
}
