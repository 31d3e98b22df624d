// What the hand-tuned CUDA versions share. Each has the data layout, the launches and the IEEE
// arithmetic of its OpenACC program. It may have its sizes compiled in. Where several variants print
// rows, as `NAME_VARIANT`, the fastest counts.
#include <chrono>
#include <cstdio>
#include <vector>
using std::vector;

static double now() { cudaDeviceSynchronize(); return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }
template <class T> T *up(const vector<T> &h) { T *d; cudaMalloc(&d, h.size() * sizeof(T) + 64); cudaMemcpy(d, h.data(), h.size() * sizeof(T), cudaMemcpyHostToDevice); return d; }
template <class T> void down(vector<T> &h, T *d) { cudaMemcpy(h.data(), d, h.size() * sizeof(T), cudaMemcpyDeviceToHost); }
template <class T> __device__ T warp_sum(T v) { for (int o = 16; o; o /= 2) v += __shfl_down_sync(~0u, v, o); return v; }

// The seconds for `rounds` synchronous launches, after one that is not timed.
template <class F> double timed(int rounds, F launch) {
  launch();
  double start = now();
  for (int round = 0; round < rounds; round++) launch(), cudaDeviceSynchronize();
  return now() - start;
}

// Adds a value of each thread of a one-dimensional block to `total`.
template <class T> __device__ void block_add(T *total, T value) {
  __shared__ T part[32];
  value = warp_sum(value);
  if (threadIdx.x % 32 == 0) part[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  value = warp_sum(threadIdx.x < blockDim.x / 32 ? part[threadIdx.x] : T(0));
  if (!threadIdx.x) atomicAdd(total, value);
}

constexpr int parts(int whole, int part) { return (whole + part - 1) / part; }
template <class T> double sum_of(const vector<T> &h) { double all = 0; for (T v : h) all += v; return all; }

// The sum over each run of LANES lanes, in its first.
template <int LANES, class T> __device__ T row_sum(T v) { for (int o = LANES / 2; o; o /= 2) v += __shfl_down_sync(~0u, v, o); return v; }
