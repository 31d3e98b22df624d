// Graphs.
#include "common.cuh"

// A few lanes share each page's links, and each has four loads in flight.
constexpr int PAGES = 1500000;
__global__ void divide(const float4 *__restrict__ rank, const float4 *__restrict__ degree, float4 *share) {
  int v = blockIdx.x * 256 + threadIdx.x;
  if (v >= PAGES / 4) return;
  float4 r = rank[v], d = degree[v];
  share[v] = {r.x / d.x, r.y / d.y, r.z / d.z, r.w / d.w};
}
template <int LANES> __global__ void collect(const int *__restrict__ first, const int *__restrict__ source, const float *__restrict__ share, float *rank, double *change) {
  double moved = 0;
  for (int v = (blockIdx.x * 256 + threadIdx.x) / LANES; v < PAGES; v += gridDim.x * 256 / LANES) {
    float sum = 0;
    for (int e = first[v] + threadIdx.x % LANES, end = first[v + 1]; e < end; e += 4 * LANES) {
      int from[4]; float part[4];
#pragma unroll
      for (int u = 0; u < 4; u++) from[u] = e + u * LANES < end ? source[e + u * LANES] : -1;
#pragma unroll
      for (int u = 0; u < 4; u++) part[u] = from[u] < 0 ? 0 : share[from[u]];
      sum += part[0] + part[1] + part[2] + part[3];
    }
    sum = 0.15f + 0.85f * row_sum<LANES>(sum);
    if (threadIdx.x % LANES == 0) moved += fabsf(sum - rank[v]), rank[v] = sum;
  }
  block_add(change, moved);
}
void pagerank() {
  vector<int> first(PAGES + 1), source; vector<float> rank(PAGES, 1), degree(rank), result(rank); vector<double> change(1);
  for (int v = 0; v < PAGES; v++) {
    for (int k = 0; k < (v % 100 ? 2 + v % 13 : 200); k++) source.push_back((v + (source.size() * 2654435761u >> 8) % 50000) % PAGES), degree[source.back()]++;
    first[v + 1] = source.size();
  }
  auto *F = up(first), *L = up(source); auto *D = up(degree), *S = up(rank); auto *C = up(change);
  auto run = [&](auto kernel, int lanes, int blocks) {
    auto *R = up(rank);
    double took = timed(50, [&] {
      divide<<<parts(PAGES / 4, 256), 256>>>((float4 *)R, (float4 *)D, (float4 *)S); cudaDeviceSynchronize();
      cudaMemsetAsync(C, 0, 8); kernel<<<blocks, 256>>>(F, L, S, R, C); down(change, C);
    });
    down(result, R);
    printf("pagerank_%d_%d seconds %.6f check %.7e\n", lanes, blocks, took, sum_of(result) + change[0]);
  };
  for (int blocks : {1051, 4201}) run(collect<1>, 1, blocks), run(collect<4>, 4, blocks), run(collect<8>, 8, blocks);
}

// Four columns in each load, and four rows that share those of row k.
constexpr int TOWNS = 4000;
__global__ void shorten(int *distance, int k) {
  int j = 4 * (blockIdx.x * 256 + threadIdx.x), *rows = distance + blockIdx.y * 4 * TOWNS, to[4];
  if (j >= TOWNS) return;
  int4 from = *(int4 *)(distance + k * TOWNS + j), old[4];
#pragma unroll
  for (int r = 0; r < 4; r++) to[r] = rows[r * TOWNS + k], old[r] = *(int4 *)(rows + r * TOWNS + j);
#pragma unroll
  for (int r = 0; r < 4; r++) {
    int4 o = old[r], d = {min(o.x, to[r] + from.x), min(o.y, to[r] + from.y), min(o.z, to[r] + from.z), min(o.w, to[r] + from.w)};
    if (d.x != o.x || d.y != o.y || d.z != o.z || d.w != o.w) *(int4 *)(rows + r * TOWNS + j) = d;
  }
}
void paths() {
  vector<int> distance(TOWNS * TOWNS);
  for (int k = 0; k < TOWNS * TOWNS; k++) distance[k] = k % (TOWNS + 1) ? 1 + (1u * k * k * 2654435761u >> 22) : 0;
  int *D = up(distance), k = 0;
  double took = timed(200, [&] { shorten<<<dim3(parts(TOWNS / 4, 256), TOWNS / 4), 256>>>(D, k++); });
  down(distance, D);
  printf("paths seconds %.6f check %.0f\n", took, sum_of(distance));
}

int main() { pagerank(), paths(); }
