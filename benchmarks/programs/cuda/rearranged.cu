// Programs whose best CUDA may rearrange their loops, in their order by name.
#include <cmath>
#include "common.cuh"

template <class T> using In = const T *__restrict__;
template <class T> using Out = T *__restrict__;

template <class T> double sum_of_squares(const vector<T> &h) {
  double all = 0;
  for (double each : h) all += each * each;
  return all;
}

// The weights are in constant memory, and the few rows of a thread share their loads.
namespace bilateral {
constexpr int WIDTH = 3840, HEIGHT = 2160, RADIUS = 3, SPAN = 2 * RADIUS + 1;
__constant__ float nearness[SPAN * SPAN];
template <int ROWS> __global__ void smooth(In<float> in, Out<float> out, float sharpness) {
  static_assert((HEIGHT - 2 * RADIUS) % ROWS == 0);
  int x = blockIdx.x * 128 + threadIdx.x, at = (RADIUS + blockIdx.y * ROWS) * WIDTH + x;
  if (x < RADIUS || x >= WIDTH - RADIUS) return;
  in += at, out += at;
  float result[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    float centre = in[r * WIDTH], sum = 0, weights = 0;
#pragma unroll
    for (int k = 0; k < SPAN * SPAN; k++) {
      float value = in[(r + k / SPAN - RADIUS) * WIDTH + k % SPAN - RADIUS], gap = value - centre;
      float weight = nearness[k] * expf(-sharpness * gap * gap);
      sum += weight * value, weights += weight;
    }
    result[r] = sum / weights;
  }
#pragma unroll
  for (int r = 0; r < ROWS; r++) out[r * WIDTH] = result[r];
}
void measure() {
  int n = WIDTH * HEIGHT;
  vector<float> in(n), zero(n), out(n), table(SPAN * SPAN);
  for (int k = 0; k < n; k++) in[k] = (k % WIDTH / 50 + k / WIDTH / 30) % 3 * 0.25f + (1u * k * k * 2654435761u >> 24) / 1024.0f;
  for (int k = 0; k < SPAN * SPAN; k++) {
    int dy = k / SPAN - RADIUS, dx = k % SPAN - RADIUS;
    table[k] = std::exp(-(dx * dx + dy * dy) / 8.0f);
  }
  cudaMemcpyToSymbol(nearness, table.data(), sizeof nearness);
  auto *I = up(in);
  auto run = [&](auto kernel, int rows) {
    auto *O = up(zero);
    double took = timed(50, [&] { kernel<<<dim3(WIDTH / 128, (HEIGHT - 2 * RADIUS) / rows), 128>>>(I, O, 30); });
    down(out, O);
    printf("bilateral_%d seconds %.6f check %.8e\n", rows, took, sum_of_squares(out));
  };
  run(smooth<1>, 1), run(smooth<2>, 2), run(smooth<3>, 3);
}
}  // namespace bilateral

// The particles of three cells in a row are consecutive, so one loop takes them all.
namespace density {
constexpr int SIDE = 60, CELLS = SIDE * SIDE * SIDE;
template <int UNROLL> __global__ void gather(In<int> first, In<float> x, In<float> y, In<float> z, Out<float> out, int n) {
  int p = blockIdx.x * 128 + threadIdx.x;
  if (p >= n) return;
  float px = x[p], py = y[p], pz = z[p], sum = 0;
  int cx = px, cy = py, cz = pz, from = max(cx - 1, 0), to = min(cx + 2, SIDE);
  for (int k = max(cz - 1, 0); k < min(cz + 2, SIDE); k++)
    for (int j = max(cy - 1, 0); j < min(cy + 2, SIDE); j++) {
      const int *row = first + (k * SIDE + j) * SIDE;
#pragma unroll UNROLL
      for (int q = row[from], end = row[to]; q < end; q++) {
        float dx = px - x[q], dy = py - y[q], dz = pz - z[q];
        float overlap = 1 - (dx * dx + dy * dy + dz * dz);
        if (overlap > 0) sum += overlap * overlap * overlap;
      }
    }
  out[p] = 1.5667f * sum;
}
void measure() {
  vector<int> first(CELLS + 1);
  for (int c = 0; c < CELLS; c++) first[c + 1] = first[c] + 5 + (c * 2654435761u >> 29);
  int n = first[CELLS];
  vector<float> x(n), y(n), z(n), zero(n), out(n);
  unsigned seed = 1;
  auto uniform = [&] { return ((seed = seed * 1664525u + 1013904223u) >> 22) / 1024.0f; };
  for (int c = 0; c < CELLS; c++)
    for (int p = first[c]; p < first[c + 1]; p++) x[p] = c % SIDE + uniform(), y[p] = c / SIDE % SIDE + uniform(), z[p] = c / SIDE / SIDE + uniform();
  auto *F = up(first);
  auto *X = up(x), *Y = up(y), *Z = up(z);
  auto run = [&](auto kernel, int unroll) {
    auto *O = up(zero);
    double all = 0, took = timed(30, [&] { kernel<<<parts(n, 128), 128>>>(F, X, Y, Z, O, n); });
    down(out, O);
    for (int p = 0; p < n; p++) all += double(out[p]) * (1 + p % 3);
    printf("density_%d seconds %.6f check %.8e\n", unroll, took, all);
  };
  run(gather<2>, 2), run(gather<4>, 4), run(gather<8>, 8);
}
}  // namespace density

// One lane or a few for each node, which share out its edges. A step of the merge has no branch.
namespace friends {
constexpr int NODES = 1500000, BLOCKS = 4224;
template <int LANES> __global__ void count(In<int> first, In<int> neighbour, unsigned long long *total) {
  unsigned triangles = 0;
  for (int u = (blockIdx.x * 256 + threadIdx.x) / LANES; u < NODES; u += BLOCKS * 256 / LANES)
    for (int e = first[u] + threadIdx.x % LANES, a_end = first[u + 1]; e < a_end - 1; e += LANES) {
      int v = neighbour[e], a = e + 1, b = first[v], b_end = first[v + 1];
      while (a < a_end && b < b_end) {
        int ours = neighbour[a], theirs = neighbour[b];
        triangles += ours == theirs, a += ours <= theirs, b += ours >= theirs;
      }
    }
  block_add<unsigned long long>(total, triangles);
}
void measure() {
  vector<int> first(NODES + 1), neighbour;
  vector<unsigned long long> total(1);
  unsigned seed = 1;
  auto below = [&](int limit) { return int((seed = seed * 1664525u + 1013904223u) >> 16) % limit; };
  for (int u = 0; u < NODES; u++) {
    for (int left = 4 + below(16), v = u; left > 0 && (v += 1 + below(8)) < NODES; left--) neighbour.push_back(v);
    first[u + 1] = neighbour.size();
  }
  auto *F = up(first), *N = up(neighbour);
  auto *T = up(total);
  auto run = [&](auto kernel, int lanes) {
    double all = 0, took = timed(30, [&] {
      cudaMemsetAsync(T, 0, sizeof *T);
      kernel<<<BLOCKS, 256>>>(F, N, T);
      down(total, T), all += total[0];
    });
    printf("friends_%d seconds %.6f check %.0f\n", lanes, took, all);
  };
  run(count<1>, 1), run(count<4>, 4), run(count<8>, 8);
}
}  // namespace friends

// Sixteen sites of each of a few rows for a thread, moved four at a time as words.
namespace gas {
constexpr int WIDTH = 8192, HEIGHT = 6000, WORDS = WIDTH / 4;
constexpr unsigned EACH_BYTE = 0x01010101;
template <int ROWS> __global__ void step(In<unsigned> in, Out<unsigned> out, In<unsigned char> rule) {
  static_assert(HEIGHT % ROWS == 0);
  __shared__ unsigned char table[64];
  if (threadIdx.x < 64) table[threadIdx.x] = rule[threadIdx.x];
  int x = (blockIdx.x * 128 + threadIdx.x) * 4, y = blockIdx.y * ROWS;
  unsigned word[ROWS + 2][6];  // The thread's own words, and a rim of one.
#pragma unroll
  for (int r = 0; r < ROWS + 2; r++) {
    int j = y + r - 1;
    const unsigned *row = in + (j < 0 ? HEIGHT - 1 : j == HEIGHT ? 0 : j) * WORDS;
    uint4 own = *(const uint4 *)(row + x);
    word[r][1] = own.x, word[r][2] = own.y, word[r][3] = own.z, word[r][4] = own.w;
    word[r][0] = row[x == 0 ? WORDS - 1 : x - 1], word[r][5] = row[x + 4 == WORDS ? 0 : x + 4];
  }
  __syncthreads();
#pragma unroll
  for (int r = 1; r <= ROWS; r++) {
    auto collide = [&](int k) -> unsigned {
      auto west = [&](int row) { return __funnelshift_l(word[row][k - 1], word[row][k], 8); };
      auto east = [&](int row) { return __funnelshift_r(word[row][k], word[row][k + 1], 8); };
      unsigned arrived = (west(r) & EACH_BYTE) | (word[r - 1][k] & 2 * EACH_BYTE) | (east(r - 1) & 4 * EACH_BYTE) |
                         (east(r) & 8 * EACH_BYTE) | (word[r + 1][k] & 16 * EACH_BYTE) | (west(r + 1) & 32 * EACH_BYTE);
      return table[arrived & 255] | table[arrived >> 8 & 255] << 8 | table[arrived >> 16 & 255] << 16 | table[arrived >> 24] << 24;
    };
    *(uint4 *)(out + (y + r - 1) * WORDS + x) = {collide(1), collide(2), collide(3), collide(4)};
  }
}
void measure() {
  int n = WIDTH * HEIGHT;
  vector<unsigned char> sites(n), result(n), left(64), right(64);
  for (int k = 0; k < n; k++) sites[k] = 1u * k * k * 2654435761u >> 26;
  for (int s = 0; s < 64; s++) {
    bool collide = s == 9 || s == 18 || s == 36 || s == 21 || s == 42;
    left[s] = collide ? (s << 1 | s >> 5) & 63 : s, right[s] = collide ? (s >> 1 | s << 5) & 63 : s;
  }
  auto *L = up(left), *R = up(right), *N = up(result);
  auto run = [&](auto kernel, int rows) {
    auto *S = up(sites);
    dim3 grid(WORDS / 4 / 128, HEIGHT / rows);
    double took = timed(100, [&] {
      kernel<<<grid, 128>>>((unsigned *)S, (unsigned *)N, L);
      cudaDeviceSynchronize();
      kernel<<<grid, 128>>>((unsigned *)N, (unsigned *)S, R);
    });
    down(result, S);
    long all = 0;
    for (int k = 0; k < n; k++) all += result[k] * (1 + k % 13);
    printf("gas_%d seconds %.6f check %ld\n", rows, took, 1 + all % 9973);
  };
  run(step<1>, 1), run(step<2>, 2), run(step<4>, 4);
}
}  // namespace gas

// An entry is one load, and the first probes of a thread's keys are in flight together.
// The keys and the answers are streamed, which leaves the cache to the table.
namespace lookup {
constexpr int SLOTS = 1 << 21, STORED = 1250000, KEYS = 20480000;
struct alignas(8) Entry { unsigned key; int value; };
__host__ __device__ unsigned home(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bu;
  x = (x ^ x >> 16) * 0x45d9f3bu;
  return (x ^ x >> 16) % SLOTS;
}
template <int EACH> __global__ void probe(In<Entry> table, In<unsigned> wanted, Out<int> answer) {
  static_assert(KEYS % (256 * EACH) == 0);
  int first = blockIdx.x * 256 * EACH + threadIdx.x;
  unsigned key[EACH], slot[EACH];
  Entry entry[EACH];
#pragma unroll
  for (int k = 0; k < EACH; k++) key[k] = __ldcs(wanted + first + 256 * k);
#pragma unroll
  for (int k = 0; k < EACH; k++) slot[k] = home(key[k]), entry[k] = table[slot[k]];
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    while (entry[k].key != 0 && entry[k].key != key[k]) entry[k] = table[++slot[k] % SLOTS];
    __stcs(answer + first + 256 * k, entry[k].key != 0 ? entry[k].value : -1);
  }
}
void measure() {
  vector<Entry> table(SLOTS);
  vector<unsigned> keys(KEYS);
  vector<int> zero(KEYS), answers(KEYS);
  for (int k = 0; k < STORED; k++) {
    unsigned key = 2 * k + 1, slot = home(key);
    while (table[slot].key != 0) slot = (slot + 1) % SLOTS;
    table[slot] = {key, k % 1000};
  }
  for (int i = 0; i < KEYS; i++) keys[i] = 1 + i * 2654435761u % (2 * STORED);
  auto *T = up(table);
  auto *K = up(keys);
  auto run = [&](auto kernel, int each) {
    auto *A = up(zero);
    double took = timed(40, [&] { kernel<<<KEYS / 256 / each, 256>>>(T, K, A); });
    down(answers, A);
    printf("lookup_%d seconds %.6f check %.0f\n", each, took, sum_of(answers));
  };
  run(probe<1>, 1), run(probe<2>, 2), run(probe<4>, 4);
}
}  // namespace lookup

// With REFILL, a lane starts its next neutron at once, and does not wait for the longest life in its warp.
namespace neutrons {
constexpr int HISTORIES = 10000000, LAYERS = 8;
__device__ unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 73244475u;
  return (x ^ x >> 16) * 73244475u;
}
template <bool REFILL> __global__ void follow(In<float> absorption, int batch, unsigned long long *counts) {
  int i = 1 + blockIdx.x * 256 + threadIdx.x, stride = gridDim.x * 256;
  unsigned seed, reflected = 0, passed = 0;
  float depth, cosine;
  auto uniform = [&] { return (((seed = seed * 1664525u + 1013904223u) >> 9) + 0.5f) / 8388608.0f; };
  auto emit = [&] { seed = scramble(batch * HISTORIES + i), depth = 0, cosine = 1; };
  auto survives_flight = [&] {
    depth -= cosine * logf(uniform());
    reflected += depth < 0, passed += depth >= LAYERS;
    bool alive = depth >= 0 && depth < LAYERS && uniform() >= absorption[int(depth)];
    cosine = 2 * uniform() - 1;
    return alive;
  };
  if (REFILL) {
    // The vote keeps the warp together, so that the loop is not split into two nested ones again.
    for (emit(); __any_sync(~0u, i <= HISTORIES);)
      if (i <= HISTORIES && !survives_flight()) i += stride, emit();
  } else {
    for (; i <= HISTORIES; i += stride)
      for (emit(); survives_flight();) {}
  }
  // Both counts travel in one sum, in its two halves.
  block_add(counts, (unsigned long long)passed << 32 | reflected);
}
void measure() {
  vector<float> absorption(LAYERS);
  vector<unsigned long long> counts(1);
  for (int i = 1; i <= LAYERS; i++) absorption[i - 1] = 0.03125f * (1 + i % 4);
  auto *A = up(absorption);
  auto *C = up(counts);
  auto run = [&](auto kernel, const char *variant, int blocks) {
    int batch = 0;
    double all = 0, took = timed(30, [&] {
      cudaMemsetAsync(C, 0, sizeof *C);
      kernel<<<blocks, 256>>>(A, batch, C);
      down(counts, C), all += unsigned(counts[0]) + 10.0 * (counts[0] >> 32), batch++;
    });
    printf("neutrons_%s_%d seconds %.6f check %.8e\n", variant, blocks, took, all);
  };
  run(follow<false>, "plain", 4224), run(follow<true>, "refill", 528), run(follow<true>, "refill", 1056);
}
}  // namespace neutrons

// A few rows for each thread, with all their loads before their stores.
namespace plate {
constexpr int N = 4000;
template <int ROWS> __global__ void advance(In<double> heights, Out<double> other, double stiffness) {
  static_assert((N - 4) % ROWS == 0);
  int x = blockIdx.x * 128 + threadIdx.x, at = (2 + blockIdx.y * ROWS) * N + x;
  if (x < 2 || x >= N - 2) return;
  heights += at, other += at;
  double result[ROWS];
#pragma unroll
  for (int r = 0; r < ROWS; r++) {
    const double *u = heights + r * N;
    double sides = u[-1] + u[1] + u[-N] + u[N];
    double corners = u[-N - 1] + u[-N + 1] + u[N - 1] + u[N + 1];
    double beyond = u[-2] + u[2] + u[-2 * N] + u[2 * N];
    result[r] = 2 * u[0] - other[r * N] - stiffness * (20 * u[0] - 8 * sides + 2 * corners + beyond);
  }
#pragma unroll
  for (int r = 0; r < ROWS; r++) other[r * N] = result[r];
}
void measure() {
  vector<double> u(N * N), result(N * N);
  for (int y = 2; y < N - 2; y++)
    for (int x = 2; x < N - 2; x++) u[y * N + x] = (x + 3 * y) % 19 - 9;
  auto run = [&](auto kernel, int rows) {
    auto *U = up(u), *V = up(u);
    dim3 grid(parts(N, 128), (N - 4) / rows);
    double took = timed(50, [&] {
      kernel<<<grid, 128>>>(U, V, 0.04);
      cudaDeviceSynchronize();
      kernel<<<grid, 128>>>(V, U, 0.04);
    });
    down(result, U);
    printf("plate_%d seconds %.6f check %.8e\n", rows, took, sum_of_squares(result));
  };
  run(advance<2>, 2), run(advance<4>, 4), run(advance<6>, 6);
}
}  // namespace plate

// The three sweeps are one, so the work arrays shrink to a few registers. AHEAD layers are loaded at a time.
namespace sediment {
constexpr int NX = 640, NY = 450, NZ = 48, PLANE = NX * NY;
template <int AHEAD> __global__ void sink(Out<double> c, In<double> fall, Out<double> bed) {
  static_assert(NZ % AHEAD == 0 && PLANE % 128 == 0);
  int column = blockIdx.x * 128 + threadIdx.x;
  c += column, fall += column;
  // Repeating the top layer and the bottom one gives both a slope of zero.
  double own = c[0], upper = 0, inflow = 0;
#pragma unroll 1
  for (int top = 0; top < NZ; top += AHEAD) {
    double below[AHEAD], part[AHEAD];
#pragma unroll
    for (int k = 0; k < AHEAD; k++) below[k] = c[min(top + k + 1, NZ - 1) * PLANE], part[k] = fall[(top + k) * PLANE];
#pragma unroll
    for (int k = 0; k < AHEAD; k++) {
      double lower = below[k] - own, slope = fmax(0.0, fmin(upper, lower)) + fmin(0.0, fmax(upper, lower));
      double outflow = part[k] * (own + 0.5 * (1 - part[k]) * slope);
      c[(top + k) * PLANE] = own + inflow - outflow;
      own = below[k], upper = lower, inflow = outflow;
    }
  }
  bed[column] += inflow;
}
void measure() {
  vector<double> c(PLANE * NZ), fall(c), result(c), zero(PLANE), bed(PLANE);
  for (int k = 1, at = 0; k <= NZ; k++)
    for (int j = 1; j <= NY; j++)
      for (int i = 1; i <= NX; i++, at++) c[at] = (i + 2 * j + k) % 11, fall[at] = 0.0625 * (2 + (i + j + k / 6) % 4);
  auto *F = up(fall);
  auto run = [&](auto kernel, int ahead) {
    auto *C = up(c), *B = up(zero);
    double took = timed(80, [&] { kernel<<<PLANE / 128, 128>>>(C, F, B); });
    down(result, C), down(bed, B);
    printf("sediment_%d seconds %.6f check %.8e\n", ahead, took, sum_of_squares(result) + sum_of(bed));
  };
  run(sink<4>, 4), run(sink<8>, 8), run(sink<16>, 16);
}
}  // namespace sediment

// A thread has a pillar of six points, with its part of `w` and its rows of the matrix in registers.
// It reads `u` and `v` either through the cache, or STAGED in shared memory.
namespace spectral {
constexpr int P = 6, FACE = P * P, CUBE = P * FACE, ELEMENTS = 48000;
__constant__ double matrix[FACE];
template <int GROUP, bool STAGED>
__global__ void diverge(In<double> u, In<double> v, In<double> w, In<double> d, In<double> metric, Out<double> out) {
  static_assert(ELEMENTS % GROUP == 0);
  __shared__ double near_u[STAGED ? GROUP * CUBE : 1], near_v[STAGED ? GROUP * CUBE : 1];
  int member = threadIdx.x / FACE, i = threadIdx.x % P, j = threadIdx.x / P % P;
  int e = blockIdx.x * GROUP + member, at = e * CUBE + j * P + i;
  double pillar[P], di[P], dj[P], scale = metric[e];
#pragma unroll
  for (int l = 0; l < P; l++) pillar[l] = w[at + l * FACE], di[l] = d[i + l * P], dj[l] = d[j + l * P];
  u += blockIdx.x * GROUP * CUBE, v += blockIdx.x * GROUP * CUBE;
  if (STAGED) {
#pragma unroll
    for (int l = 0, k = threadIdx.x; l < P; l++, k += GROUP * FACE) near_u[k] = u[k], near_v[k] = v[k];
    __syncthreads();
  }
  const double *own_u = (STAGED ? near_u : u) + member * CUBE + j * P, *own_v = (STAGED ? near_v : v) + member * CUBE + i;
#pragma unroll
  for (int k = 0; k < P; k++) {
    double total = 0;
#pragma unroll
    for (int l = 0; l < P; l++) total = total + di[l] * own_u[k * FACE + l] + dj[l] * own_v[k * FACE + l * P] + matrix[k + l * P] * pillar[l];
    out[at + k * FACE] = scale * total;
  }
}
void measure() {
  vector<double> u(ELEMENTS * CUBE), v(u), w(u), zero(u), out(u), d(FACE), metric(ELEMENTS);
  for (int l = 1, at = 0; l <= P; l++)
    for (int i = 1; i <= P; i++, at++) d[at] = 0.25 * ((i + 3 * l) % 7 - 3);
  for (int e = 1, at = 0; e <= ELEMENTS; e++) {
    metric[e - 1] = 1 + 0.125 * (e % 5);
    for (int k = 1; k <= P; k++)
      for (int j = 1; j <= P; j++)
        for (int i = 1; i <= P; i++, at++) u[at] = (i * j + k + e) % 7, v[at] = (i + j * k + e) % 11, w[at] = (i * k + j + e) % 13;
  }
  cudaMemcpyToSymbol(matrix, d.data(), sizeof matrix);
  auto *U = up(u), *V = up(v), *W = up(w), *D = up(d), *M = up(metric);
  auto run = [&](auto kernel, const char *variant, int group) {
    auto *O = up(zero);
    double took = timed(100, [&] { kernel<<<ELEMENTS / group, group * FACE>>>(U, V, W, D, M, O); });
    down(out, O);
    printf("spectral_%s_%d seconds %.6f check %.8e\n", variant, group, took, sum_of_squares(out));
  };
  run(diverge<8, false>, "cached", 8), run(diverge<4, true>, "staged", 4), run(diverge<8, true>, "staged", 8);
}
}  // namespace spectral

// Sixteen pixels at a time, into a block's own tables. A PITCH above 32 spreads their columns over the banks.
namespace co_occurrence {
constexpr int WIDTH = 8000, HEIGHT = 6000, LEVELS = 32, BINS = 2 * LEVELS * LEVELS, RUNS = WIDTH / 16;
__global__ void clear(int *counts) { counts[blockIdx.x * 256 + threadIdx.x] = 0; }
template <int PITCH> __global__ void count(In<uint4> image, int *counts) {
  __shared__ int table[2 * LEVELS][PITCH];  // The rows of `beside`, then those of `above`.
  for (int k = threadIdx.x; k < BINS; k += 512) table[k / LEVELS][k % LEVELS] = 0;
  __syncthreads();
  for (int at = blockIdx.x * 512 + threadIdx.x; at < RUNS * (HEIGHT - 1); at += gridDim.x * 512) {
    uint4 a = image[at], b = image[at + RUNS];
    unsigned row[5] = {a.x, a.y, a.z, a.w, image[at + 1].x}, below[4] = {b.x, b.y, b.z, b.w};
    auto level = [](const unsigned *words, int k) { return words[k / 4] >> (k % 4 * 8 + 3) & 31; };
    bool ends_row = at % RUNS == RUNS - 1;
#pragma unroll
    for (int k = 0; k < 16; k++)
      if (k < 15 || !ends_row) {
        atomicAdd(&table[level(row, k)][level(row, k + 1)], 1);
        atomicAdd(&table[LEVELS + level(row, k)][level(below, k)], 1);
      }
  }
  __syncthreads();
  for (int k = threadIdx.x; k < BINS; k += 512)
    if (int found = table[k / LEVELS][k % LEVELS]) atomicAdd(counts + k, found);
}
void measure() {
  vector<unsigned char> image(WIDTH * HEIGHT);
  vector<int> counts(BINS);
  for (int y = 0, k = 0; y < HEIGHT; y++)
    for (int x = 0; x < WIDTH; x++, k++) image[k] = x / 9 + y / 5 + (1u * k * k * 2654435761u >> 26);
  auto *I = up(image);
  auto *C = up(counts);
  auto run = [&](auto kernel, int pitch, int blocks) {
    double all = 0, took = timed(150, [&] {
      clear<<<BINS / 256, 256>>>(C);
      cudaDeviceSynchronize();
      kernel<<<blocks, 512>>>((uint4 *)I, C);
    });
    down(counts, C);
    for (int a = 0, k = 0; a < LEVELS; a++)
      for (int b = 0; b < LEVELS; b++, k++) all += (counts[k] + 2.0 * counts[BINS / 2 + k]) * (1 + (a - b) * (a - b) + a);
    printf("texture_%d_%d seconds %.6f check %.0f\n", pitch, blocks, took, all);
  };
  run(count<32>, 32, 528), run(count<39>, 39, 264), run(count<39>, 39, 528);
}
}  // namespace co_occurrence

int main() {
  bilateral::measure(), density::measure(), friends::measure(), gas::measure(), lookup::measure();
  neutrons::measure(), plate::measure(), sediment::measure(), spectral::measure(), co_occurrence::measure();
}
