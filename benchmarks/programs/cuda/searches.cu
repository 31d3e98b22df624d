// Searches.
#include "common.cuh"

__constant__ float4 means[32];
__global__ void classify(const float4 *__restrict__ points, int *labels, int n) {
  int i = blockIdx.x * 256 + threadIdx.x, best = 0;
  if (i >= n) return;
  float4 p = points[i];
  float least = 1e30f;
#pragma unroll
  for (int c = 0; c < 32; c++) {
    float x = p.x - means[c].x, y = p.y - means[c].y, z = p.z - means[c].z, w = p.w - means[c].w;
    float distance = x * x + y * y + z * z + w * w;
    if (distance < least) least = distance, best = c;
  }
  labels[i] = best;
}
void nearest() {
  int n = 10000000; vector<float> points(4 * n), table(128); vector<int> labels(n);
  for (int k = 0; k < 4 * n; k++) points[k] = k % 29;
  for (int k = 0; k < 128; k++) table[k] = k * 7 % 31;
  cudaMemcpyToSymbol(means, table.data(), sizeof means);
  auto *P = up(points); auto *L = up(labels);
  double took = timed(20, [&] { classify<<<(n + 255) / 256, 256>>>((float4 *)P, L, n); });
  long all = 0;
  down(labels, L); for (int v : labels) all += v;
  printf("nearest seconds %.6f check %ld\n", took, all);
}

__global__ void bisect(const int *__restrict__ sorted, int size, int n, unsigned long long *all) {
  unsigned long long sum = 0;
  for (int i = blockIdx.x * 256 + threadIdx.x; i < n; i += gridDim.x * 256) {
    int wanted = i * 2654435761u % 3000000, low = 0, high = size;
    while (low < high) {
      int middle = (low + high) / 2;
      if (sorted[middle] < wanted) low = middle + 1;
      else high = middle;
    }
    sum += low;
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) atomicAdd(all, sum);
}
void search() {
  vector<int> sorted(1000000); vector<unsigned long long> all(1);
  for (size_t k = 0; k < sorted.size(); k++) sorted[k] = 3 * k;
  auto *S = up(sorted); auto *A = up(all);
  double took = timed(20, [&] { bisect<<<4224, 256>>>(S, sorted.size(), 10000000, A); down(all, A); });
  printf("search seconds %.6f check %llu\n", took, all[0]);
}

// The same search, with the pattern in constant memory and the first letters of four places loaded together.
__constant__ char pattern[] = "GATTACA";
__global__ void match(const char *__restrict__ text, int places, int length, int *found) {
  int count = 0;
  for (int first = blockIdx.x * 1024 + threadIdx.x; first < places; first += gridDim.x * 1024) {
    char letters[4];
#pragma unroll
    for (int u = 0; u < 4; u++) letters[u] = first + 256 * u < places ? text[first + 256 * u] : 0;
#pragma unroll
    for (int u = 0; u < 4; u++) {
      if (letters[u] != pattern[0]) continue;
      int k = 1;
      while (k < length && text[first + 256 * u + k] == pattern[k]) k++;
      count += k == length;
    }
  }
  block_add(found, count);
}
void motif() {
  int n = 64000000; unsigned state = 1; vector<char> text(n); vector<int> found(1);
  for (char &letter : text) letter = "ACGT"[(state = state * 1664525 + 1013904223) >> 30];
  auto *T = up(text); auto *F = up(found);
  double took = timed(30, [&] { cudaMemsetAsync(F, 0, 4); match<<<4224, 256>>>(T, n - 6, 7, F); down(found, F); });
  printf("motif seconds %.6f check %d\n", took, found[0]);
}

int main() { nearest(), search(), motif(); }
