// Particles.
#include "common.cuh"

constexpr int BODIES = 50000;
__global__ void attract(const float4 *__restrict__ body, float *pull) {
  int i = blockIdx.x * 8 + threadIdx.x / 32;
  float4 me = body[i];
  float sum = 0;
#pragma unroll 4
  for (int j = threadIdx.x % 32; j < BODIES; j += 32) {
    float4 b = body[j];
    float dx = b.x - me.x, dy = b.y - me.y, dz = b.z - me.z;
    sum += b.w / sqrtf(dx * dx + dy * dy + dz * dz + 1);
  }
  sum = warp_sum(sum);
  if (threadIdx.x % 32 == 0) pull[i] = sum;
}
void bodies() {
  vector<float4> body(BODIES); vector<float> pull(BODIES);
  for (int i = 0; i < BODIES; i++) body[i] = make_float4(i % 37, i % 41, i % 43, 1 + i % 3);
  auto *B = up(body); auto *P = up(pull);
  double start = 0, all = 0;
  for (int round = 0; round <= 5; round++) { if (round == 1) start = now(); attract<<<BODIES / 8, 256>>>(B, P); cudaDeviceSynchronize(); }
  double took = now() - start;
  down(pull, P); for (float v : pull) all += v;
  printf("bodies seconds %.6f check %.3e\n", took, all);
}

__global__ void drift(float4 *particles, int n) {
  int i = blockIdx.x * 256 + threadIdx.x;
  if (i >= n) return;
  float4 p = particles[i];
  p.z += 0.25f, p.w -= 0.5f, p.x += 0.5f * p.z, p.y += 0.5f * p.w;
  particles[i] = p;
}
void particles() {
  int n = 20000000; vector<float4> p(n);
  for (int i = 0; i < n; i++) p[i] = make_float4(i % 5, i % 7, i % 3, 1);
  auto *P = up(p);
  double took = timed(50, [&] { drift<<<(n + 255) / 256, 256>>>(P, n); }), all = 0;
  down(p, P); for (float4 v : p) all += v.x - v.y;
  printf("particles seconds %.6f check %.0f\n", took, all);
}

// A few lanes share each atom's list.
constexpr int SIDE = 80, ATOMS = SIDE * SIDE * SIDE, MOST = 56;
template <int LANES> __global__ void push(const double3 *__restrict__ place, const int *__restrict__ length, const int *__restrict__ list, double3 *force) {
  int i = (blockIdx.x * 128 + threadIdx.x) / LANES;
  double3 me = place[i], f = {};
  for (int k = threadIdx.x % LANES, end = length[i]; k < end; k += LANES) {
    double3 other = place[list[i * MOST + k]];
    double dx = me.x - other.x, dy = me.y - other.y, dz = me.z - other.z, r2 = dx * dx + dy * dy + dz * dz;
    if (r2 < 16) {
      double s2 = 1 / r2, s6 = s2 * s2 * s2, size = 48 * s6 * (s6 - 0.5) * s2;
      f.x += size * dx, f.y += size * dy, f.z += size * dz;
    }
  }
  f = {row_sum<LANES>(f.x), row_sum<LANES>(f.y), row_sum<LANES>(f.z)};
  if (threadIdx.x % LANES == 0) force[i] = f;
}
void forces() {
  vector<double3> place(ATOMS), force(ATOMS); vector<int> length(ATOMS), list(ATOMS * MOST);
  for (int i = 0; i < ATOMS; i++) {
    place[i] = {i % SIDE + 0.01 * (i % 7), i / SIDE % SIDE + 0.01 * (i % 5), i / SIDE / SIDE + 0.01 * (i % 3)};
    length[i] = MOST - i % 9;
    for (int k = 0; k < MOST; k++) list[i * MOST + k] = (i + 1 + k % 4 + k / 4 % 4 * SIDE + k / 16 * SIDE * SIDE) % ATOMS;
  }
  auto *P = up(place), *F = up(force); auto *N = up(length), *L = up(list);
  auto run = [&](auto kernel, int lanes) {
    double took = timed(50, [&] { kernel<<<ATOMS * lanes / 128, 128>>>(P, N, L, F); }), all = 0;
    down(force, F); for (double3 f : force) all += f.x * f.x + f.y * f.y + f.z * f.z;
    printf("forces_%d seconds %.6f check %.7e\n", lanes, took, all);
  };
  run(push<1>, 1), run(push<4>, 4), run(push<8>, 8);
}

int main() { bodies(), particles(), forces(); }
