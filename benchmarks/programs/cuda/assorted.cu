// dilate, grey, labels, maxwell, moments, options, rain, taps, tracers and upwind.
#include <numeric>
#include "common.cuh"

// Plain byte loads. Each row's maximum is found once, and serves five rows of results.
namespace image {
constexpr int WIDTH = 6000, HEIGHT = 4000;
template <int ROWS> __global__ void brightest(const unsigned char *__restrict__ in, unsigned char *__restrict__ out) {
  int x = blockIdx.x * 128 + threadIdx.x, y = blockIdx.y * ROWS, most[ROWS + 4];
  if (x >= WIDTH) return;
  bool inside = x >= 2 && x < WIDTH - 2 && y >= 2 && y + ROWS + 2 <= HEIGHT;
  auto scan = [&](auto at) {
#pragma unroll
    for (int k = 0; k < ROWS + 4; k++) most[k] = max(max(max(at(k - 2, -2), at(k - 2, -1)), at(k - 2, 0)), max(at(k - 2, 1), at(k - 2, 2)));
  };
  const unsigned char *p = in + y * WIDTH + x;
  if (inside) scan([&](int dy, int dx) -> int { return p[dy * WIDTH + dx]; });
  else scan([&](int dy, int dx) -> int { return in[min(max(y + dy, 0), HEIGHT - 1) * WIDTH + min(max(x + dx, 0), WIDTH - 1)]; });
#pragma unroll
  for (int k = 0; k < ROWS; k++) out[(y + k) * WIDTH + x] = max(max(max(most[k], most[k + 1]), most[k + 2]), max(most[k + 3], most[k + 4]));
}
void dilate() {
  vector<unsigned char> in(WIDTH * HEIGHT), out(in);
  for (int k = 0; k < WIDTH * HEIGHT; k++) in[k] = 1u * k * k * 2654435761u >> 24;
  auto *I = up(in), *O = up(out);
  auto run = [&](auto kernel, int rows) {
    double took = timed(50, [&] { kernel<<<dim3(parts(WIDTH, 128), HEIGHT / rows), 128>>>(I, O); });
    down(out, O);
    printf("dilate_%d seconds %.6f check %.0f\n", rows, took, sum_of(out));
  };
  run(brightest<8>, 8), run(brightest<16>, 16);
}

// Four pixels in three words, and one word for their shades.
__global__ void shade(const unsigned *__restrict__ in, const unsigned char *__restrict__ curve, unsigned *__restrict__ out, int fours) {
  for (int i = blockIdx.x * 256 + threadIdx.x; i < fours; i += gridDim.x * 256) {
    unsigned words[3] = {in[3 * i], in[3 * i + 1], in[3 * i + 2]}, shades = 0;
    auto byte = [&](int k) { return words[k / 4] >> k % 4 * 8 & 255; };
#pragma unroll
    for (int k = 0; k < 4; k++) shades |= curve[(77 * byte(3 * k) + 150 * byte(3 * k + 1) + 29 * byte(3 * k + 2)) >> 8] << 8 * k;
    out[i] = shades;
  }
}
void grey() {
  int n = 48000000; vector<unsigned char> in(3 * n), out(n), curve(256);
  for (int k = 0; k < 256; k++) curve[k] = k * k / 255;
  for (int i = 0; i < n; i++) in[3 * i] = i / 5, in[3 * i + 1] = i / 11, in[3 * i + 2] = i % 251;
  auto *I = up(in), *O = up(out), *C = up(curve);
  for (int blocks : {4224, n / 1024}) {
    double took = timed(100, [&] { shade<<<blocks, 256>>>((unsigned *)I, C, (unsigned *)O, n / 4); });
    down(out, O);
    printf("grey_%d seconds %.6f check %.0f\n", blocks, took, sum_of(out));
  }
}
}  // namespace image

// One lane or a few for each node.
constexpr int NODES = 3000000;
template <int LANES> __global__ void lower(const int *__restrict__ first, const int *__restrict__ neighbour, const int *__restrict__ label, int *__restrict__ next, int *changes) {
  int count = 0;
  for (int v = (blockIdx.x * 256 + threadIdx.x) / LANES; v < NODES; v += gridDim.x * 256 / LANES) {
    int own = label[v], least = own;
#pragma unroll 4
    for (int e = first[v] + threadIdx.x % LANES, end = first[v + 1]; e < end; e += LANES) least = min(least, label[neighbour[e]]);
    for (int o = LANES / 2; o; o /= 2) least = min(least, __shfl_down_sync(~0u, least, o));
    if (threadIdx.x % LANES == 0) next[v] = least, count += least != own;
  }
  block_add(changes, count);
}
void labels() {
  vector<int> first(NODES + 1), neighbour, label(NODES), result(NODES), changes(1);
  for (int v = 0; v < NODES; v++) {
    for (int k = 0; k < 3 + v % 8; k++) neighbour.push_back((v + (unsigned(neighbour.size()) * 2654435761u >> 21)) % NODES);
    first[v + 1] = neighbour.size();
  }
  std::iota(label.rbegin(), label.rend(), 0);
  int *F = up(first), *E = up(neighbour), *N = up(label), *C = up(changes);
  auto run = [&](auto kernel, int lanes, int blocks) {
    int *L = up(label); double all = 0;
    auto spread = [&](int *from, int *to) { cudaMemsetAsync(C, 0, 4); kernel<<<blocks, 256>>>(F, E, from, to, C); down(changes, C); all += changes[0]; };
    double took = timed(40, [&] { spread(L, N), spread(N, L); });
    down(result, L);
    printf("labels_%d_%d seconds %.6f check %.0f\n", lanes, blocks, took, all + sum_of(result));
  };
  for (int blocks : {1056, 8448}) run(lower<1>, 1, blocks), run(lower<2>, 2, blocks);
}

// A few rows for each thread, with all their loads before their stores.
namespace waves {
constexpr int NX = 4001, NY = 3001;
using In = const float *__restrict__;
using Out = float *__restrict__;
template <int ROWS> __global__ void magnetic(In ez, Out hx, Out hy) {
  int i = blockIdx.x * 256 + threadIdx.x, at = blockIdx.y * ROWS * NX + i;
  if (i >= NX - 1) return;
  float x[ROWS], y[ROWS];
#pragma unroll
  for (int r = 0, k = at; r < ROWS; r++, k += NX) x[r] = hx[k] - 0.5f * (ez[k + NX] - ez[k]), y[r] = hy[k] + 0.5f * (ez[k + 1] - ez[k]);
#pragma unroll
  for (int r = 0; r < ROWS; r++) hx[at + r * NX] = x[r], hy[at + r * NX] = y[r];
}
template <int ROWS> __global__ void electric(Out ez, In hx, In hy, In medium) {
  int i = 1 + blockIdx.x * 256 + threadIdx.x, at = (1 + blockIdx.y * ROWS) * NX + i;
  if (i >= NX) return;
  float z[ROWS];
#pragma unroll
  for (int r = 0, k = at; r < ROWS; r++, k += NX) z[r] = ez[k] + medium[k] * (hy[k] - hy[k - 1] - hx[k] + hx[k - NX]);
#pragma unroll
  for (int r = 0; r < ROWS; r++) ez[at + r * NX] = z[r];
}
void maxwell() {
  vector<float> ez(NX * NY), medium(ez), zero(ez), result(ez);
  for (int j = 1, k = 0; j <= NY; j++) for (int i = 1; i <= NX; i++, k++) ez[k] = (i + 3 * j) % 11, medium[k] = 0.25f + 0.125f * ((i + j) % 2);
  auto *M = up(medium);
  auto run = [&](auto first, auto second, int rows) {
    auto *E = up(ez), *X = up(zero), *Y = up(zero);
    dim3 grid(parts(NX - 1, 256), (NY - 1) / rows);
    double all = 0, took = timed(60, [&] { first<<<grid, 256>>>(E, X, Y); cudaDeviceSynchronize(); second<<<grid, 256>>>(E, X, Y, M); });
    down(result, E); for (double v : result) all += v * v;
    printf("maxwell_%d seconds %.6f check %.8e\n", rows, took, all);
  };
  run(magnetic<2>, electric<2>, 2), run(magnetic<4>, electric<4>, 4);
}
}  // namespace waves

// A copy of both tables for each lane of a warp. A block's sums fit in 32 bits.
constexpr int BANDS = 64;
__global__ void add_up(const float4 *__restrict__ height, const int4 *__restrict__ reading, int fours, unsigned long long *totals) {
  __shared__ unsigned own[2 * BANDS][32];
  for (int k = threadIdx.x; k < 2 * BANDS * 32; k += 256) own[k / 32][k % 32] = 0;
  __syncthreads();
  auto add = [&](float h, int r) { int band = h * 0.0625f; atomicAdd(&own[band][threadIdx.x % 32], 1), atomicAdd(&own[BANDS + band][threadIdx.x % 32], r); };
  for (int i = blockIdx.x * 256 + threadIdx.x; i < fours; i += gridDim.x * 256) {
    float4 h = height[i]; int4 r = reading[i];
    add(h.x, r.x), add(h.y, r.y), add(h.z, r.z), add(h.w, r.w);
  }
  __syncthreads();
  if (threadIdx.x >= 2 * BANDS) return;
  unsigned long long total = 0;
  for (int k = 0; k < 32; k++) total += own[threadIdx.x][(k + threadIdx.x) % 32];
  atomicAdd(totals + threadIdx.x, total);
}
void moments() {
  int n = 40000000; vector<float> height(n); vector<int> reading(n); vector<unsigned long long> totals(2 * BANDS);
  for (int i = 0; i < n; i++) height[i] = (i * 2654435761u >> 20) * 0.25f, reading[i] = i % 1000;
  auto *H = up(height); auto *R = up(reading); auto *T = up(totals);
  double all = 0, took = timed(40, [&] { cudaMemsetAsync(T, 0, 16 * BANDS); add_up<<<1056, 256>>>((float4 *)H, (int4 *)R, n / 4, T); down(totals, T); });
  for (int band = 0; band < BANDS; band++) all += double(totals[BANDS + band]) / totals[band] * band;
  printf("moments seconds %.6f check %.8e\n", took, all);
}

__device__ double normal(double d) { return 0.5 * erfc(-d * 0.7071067811865476); }
__global__ void value(const double *__restrict__ price, const double *__restrict__ strike, const double *__restrict__ years, double *__restrict__ call, double *__restrict__ put, int n, double rate, double volatility) {
  for (int i = blockIdx.x * 128 + threadIdx.x; i < n; i += gridDim.x * 128) {
    double s = price[i], x = strike[i], t = years[i], spread = volatility * sqrt(t), owed = x * exp(-rate * t);
    double d = (log(s / x) + (rate + 0.5 * volatility * volatility) * t) / spread, first = normal(d), second = normal(d - spread);
    call[i] = s * first - owed * second, put[i] = owed * (1 - second) - s * (1 - first);
  }
}
void options() {
  int n = 8000000; vector<double> price(n), strike(n), years(n), call(n), put(n);
  for (int i = 0; i < n; i++) price[i] = 5 + i % 251 * 0.1, strike[i] = 1 + i % 97, years[i] = 0.25 + i % 39 * 0.25;
  auto *S = up(price), *X = up(strike), *T = up(years), *C = up(call), *P = up(put);
  for (int blocks : {n / 512, n / 128}) {
    double took = timed(50, [&] { value<<<blocks, 128>>>(S, X, T, C, P, n, 0.02, 0.3); });
    down(call, C), down(put, P);
    printf("options_%d seconds %.6f check %.8e\n", blocks, took, 2 * sum_of(call) + sum_of(put));
  }
}

// The work array is a thread's own: in registers if the loops are unrolled whole, else in local memory.
constexpr int COLUMNS = 400000, LEVELS = 40;
template <int UNROLL> __global__ void condense(double *__restrict__ t, double *__restrict__ q, double *__restrict__ ground) {
  int i = blockIdx.x * 128 + threadIdx.x;
  double excess[LEVELS], falling = 0;
#pragma unroll UNROLL
  for (int k = 0; k < LEVELS; k++) excess[k] = q[i + k * COLUMNS] - 3.8e-3 * exp(17.27 * (t[i + k * COLUMNS] - 273) / (t[i + k * COLUMNS] - 36));
#pragma unroll UNROLL
  for (int k = LEVELS - 1; k >= 0; k--) {
    double change = fmax(0.02 * excess[k], -0.1 * falling);
    falling += change, q[i + k * COLUMNS] -= change, t[i + k * COLUMNS] += 2500 * change;
  }
  ground[i] += falling;
}
void rain() {
  vector<double> t(COLUMNS * LEVELS), q(t), zero(COLUMNS), ground(COLUMNS);
  for (int k = 1, at = 0; k <= LEVELS; k++) for (int i = 1; i <= COLUMNS; i++, at++) t[at] = 290 - k + i % 7, q[at] = 1e-3 * ((i + k) % 13);
  auto run = [&](auto kernel, int unroll) {
    auto *T = up(t), *Q = up(q), *G = up(zero);
    double took = timed(40, [&] { kernel<<<COLUMNS / 128, 128>>>(T, Q, G); });
    down(ground, G);
    printf("rain_%d seconds %.6f check %.8e\n", unroll, took, sum_of(ground));
  };
  run(condense<4>, 4), run(condense<LEVELS>, LEVELS);
}

// The weights are in constant memory, and a thread's neighbouring results share their loads.
constexpr int TAPS = 48;
__constant__ float weight[TAPS];
template <int FOURS> __global__ void convolve(const float4 *__restrict__ signal, float4 *__restrict__ out) {
  int at = (blockIdx.x * 128 + threadIdx.x) * FOURS;
  float window[TAPS + 4 * FOURS], sum[4 * FOURS] = {};
#pragma unroll
  for (int k = 0; k < TAPS / 4 + FOURS; k++) {
    float4 four = signal[at + k];
    window[4 * k] = four.x, window[4 * k + 1] = four.y, window[4 * k + 2] = four.z, window[4 * k + 3] = four.w;
  }
#pragma unroll
  for (int r = 0; r < 4 * FOURS; r++)
#pragma unroll
    for (int k = 0; k < TAPS; k++) sum[r] += weight[k] * window[r + k];
#pragma unroll
  for (int k = 0; k < FOURS; k++) out[at + k] = {sum[4 * k], sum[4 * k + 1], sum[4 * k + 2], sum[4 * k + 3]};
}
void taps() {
  int n = 30720000; vector<float> signal(n + TAPS), out(n), table(TAPS);
  for (int i = 0; i < n + TAPS; i++) signal[i] = i % 23;
  for (int k = 0; k < TAPS; k++) table[k] = k % 5 - 1;
  cudaMemcpyToSymbol(weight, table.data(), sizeof weight);
  auto *S = up(signal), *O = up(out);
  auto run = [&](auto kernel, int fours) {
    double took = timed(30, [&] { kernel<<<n / 512 / fours, 128>>>((float4 *)S, (float4 *)O); });
    down(out, O);
    printf("taps_%d seconds %.6f check %.0f\n", 4 * fours, took, sum_of(out));
  };
  run(convolve<1>, 1), run(convolve<2>, 2);
}

// Two or four particles in each thread, a block apart.
constexpr int SIDE = 512, ROW = SIDE + 1;
template <int EACH> __global__ void drift(float *__restrict__ x, float *__restrict__ y, const float *__restrict__ u, const float *__restrict__ v, float dt) {
  int first = blockIdx.x * 256 * EACH + threadIdx.x;
  float xs[EACH], ys[EACH];
#pragma unroll
  for (int k = 0; k < EACH; k++) xs[k] = x[first + 256 * k], ys[k] = y[first + 256 * k];
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    int i = xs[k], j = ys[k];
    float a = xs[k] - i, b = ys[k] - j;
    auto mix = [&](const float *f) { return (1 - b) * ((1 - a) * f[0] + a * f[1]) + b * ((1 - a) * f[ROW] + a * f[ROW + 1]); };
    x[first + 256 * k] = xs[k] + dt * mix(u + j * ROW + i), y[first + 256 * k] = ys[k] + dt * mix(v + j * ROW + i);
  }
}
void tracers() {
  int n = 16000000; vector<float> x(n), y(n), u(ROW * ROW), v(u), xs(n), ys(n);
  for (int k = 0; k < ROW * ROW; k++) u[k] = (SIDE / 2 - k / ROW) / 64.0f, v[k] = (k % ROW - SIDE / 2) / 64.0f;
  for (int p = 0; p < n; p++) x[p] = 131 + p % 4000 * 0.0625f, y[p] = 131 + p / 4000 * 0.0625f;
  auto *U = up(u), *V = up(v);
  auto run = [&](auto kernel, int each) {
    auto *X = up(x), *Y = up(y);
    double all = 0, took = timed(100, [&] { kernel<<<n / 256 / each, 256>>>(X, Y, U, V, 0.01f); });
    down(xs, X), down(ys, Y); for (int p = 0; p < n; p++) all += double(xs[p]) * xs[p] + ys[p] * (p % 3);
    printf("tracers_%d seconds %.6f check %.7e\n", each, took, all);
  };
  run(drift<2>, 2), run(drift<4>, 4);
}

// All seven neighbours are loaded before the wind chooses among them.
namespace air {
constexpr int NX = 322, NY = 258, NZ = 130, PLANE = NX * NY;
using In = const double *__restrict__;
template <int MARCH> __global__ void advect(In q, double *__restrict__ next, In u, In v, In w, double dt) {
  int at = 1 + blockIdx.x * 64 + threadIdx.x + (1 + blockIdx.y * 4 + threadIdx.y) * NX + (1 + blockIdx.z * MARCH) * PLANE;
#pragma unroll
  for (int k = 0; k < MARCH; k++, at += PLANE) {
    auto term = [&](double wind, int step) {
      double behind = q[at] - q[at - step], ahead = q[at + step] - q[at];
      return wind * (wind > 0 ? behind : ahead);
    };
    next[at] = q[at] - dt * (term(u[at], 1) + term(v[at], NX) + term(w[at], PLANE));
  }
}
void upwind() {
  vector<double> q(PLANE * NZ), u(q), v(q), w(q), result(q);
  for (int k = 1, at = 0; k <= NZ; k++) for (int j = 1; j <= NY; j++) for (int i = 1; i <= NX; i++, at++)
    q[at] = (i + 2 * j + 3 * k) % 17, u[at] = j % 5 - 2, v[at] = i / 9 % 3 - 1, w[at] = (i / 20 + k) % 3 - 1;
  auto *U = up(u), *V = up(v), *W = up(w);
  auto run = [&](auto kernel, int march) {
    auto *Q = up(q), *R = up(q);
    dim3 grid((NX - 2) / 64, (NY - 2) / 4, (NZ - 2) / march), block(64, 4);
    double all = 0, took = timed(30, [&] { kernel<<<grid, block>>>(Q, R, U, V, W, 0.01); cudaDeviceSynchronize(); kernel<<<grid, block>>>(R, Q, U, V, W, 0.01); });
    down(result, Q); for (double each : result) all += each * each;
    printf("upwind_%d seconds %.6f check %.8e\n", march, took, all);
  };
  run(advect<1>, 1), run(advect<4>, 4);
}
}  // namespace air

int main() { image::dilate(), image::grey(), labels(), waves::maxwell(), moments(), options(), rain(), taps(), tracers(), air::upwind(); }
