// Stencils.
#include "common.cuh"

// Plain byte loads with a sliding window down the rows: no packing tricks.
constexpr int SIDE = 5000, W = SIDE + 2, RUN = 20;
__global__ void breed(const unsigned char *__restrict__ g, unsigned char *__restrict__ n, unsigned long long *alive) {
  __shared__ int total;
  if (!threadIdx.x) total = 0;
  __syncthreads();
  int c = 1 + blockIdx.x * 256 + threadIdx.x, count = 0;
  if (c <= SIDE) {
    const unsigned char *p = g + blockIdx.y * RUN * W + c;
    unsigned char *o = n + (blockIdx.y * RUN + 1) * W + c;
    int above = p[-1] + p[0] + p[1], me = p[W], here = p[W - 1] + me + p[W + 1];
#pragma unroll
    for (int k = 0; k < RUN; k++) {
      int next = p[(k + 2) * W], below = p[(k + 2) * W - 1] + next + p[(k + 2) * W + 1], near = above + here + below - me;
      int lives = (near == 3) | ((near == 2) & (me != 0));
      o[k * W] = lives; count += lives;
      above = here, here = below, me = next;
    }
  }
  count = warp_sum(count);
  if (threadIdx.x % 32 == 0) atomicAdd(&total, count);
  __syncthreads();
  if (!threadIdx.x) atomicAdd(alive, (unsigned long long)total);
}
__global__ void keep(unsigned char *__restrict__ g, const unsigned char *__restrict__ n) {
  int c = 1 + blockIdx.x * 256 + threadIdx.x, at = (blockIdx.y * RUN + 1) * W + c;
  if (c > SIDE) return;
#pragma unroll
  for (int k = 0; k < RUN; k++) g[at + k * W] = n[at + k * W];
}
void life() {
  vector<unsigned char> g(W * W), n(W * W);
  for (int r = 1; r <= SIDE; r++) for (int c = 1; c <= SIDE; c++) g[r * W + c] = (r * 7 + c * c % 11 + r * c % 5) % 3 == 0;
  vector<unsigned long long> alive(1);
  auto *G = up(g), *N = up(n); auto *A = up(alive);
  dim3 grid((SIDE + 255) / 256, SIDE / RUN);
  double start = now();
  for (int step = 0; step < 200; step++) {
    cudaMemsetAsync(A, 0, 8); breed<<<grid, 256>>>(G, N, A); down(alive, A);
    keep<<<grid, 256>>>(G, N); cudaDeviceSynchronize();
  }
  printf("life seconds %.6f check %llu\n", now() - start, alive[0]);
}

// Each thread marches along k and keeps that column in registers.
constexpr int NX = 381, NY = 300, NZ = 290, SY = NX + 4, SZ = SY * (NY + 4), MARCH = 10;
__global__ void ripple(const float *__restrict__ p, float *__restrict__ q) {
  int i = blockIdx.x * 128 + threadIdx.x, j = blockIdx.y * 4 + threadIdx.y;
  if (i >= NX) return;
  int at = i + 2 + (j + 2) * SY + (blockIdx.z * MARCH + 2) * SZ;
  float z[MARCH + 4], old[MARCH];
#pragma unroll
  for (int k = 0; k < MARCH + 4; k++) z[k] = p[at + (k - 2) * SZ];
#pragma unroll
  for (int k = 0; k < MARCH; k++) old[k] = q[at + k * SZ];
#pragma unroll
  for (int k = 0; k < MARCH; k++) {
    const float *c = p + at + k * SZ;
    q[at + k * SZ] = old[k] + 2 * (c[-1] + c[1] + c[-SY] + c[SY] + z[k + 1] + z[k + 3]) - (c[-2] + c[2] + c[-2 * SY] + c[2 * SY] + z[k] + z[k + 4]);
  }
}
void wave() {
  vector<float> p((size_t)SZ * (NZ + 4)), q(p.size());
  for (int k = -1; k <= NZ + 2; k++) for (int j = -1; j <= NY + 2; j++) for (int i = -1; i <= NX + 2; i++)
    p[i + 1 + (j + 1) * SY + (k + 1) * SZ] = (i + 2 * j + 3 * k + 6) % 8;
  auto *P = up(p), *Q = up(q);
  double start = now(); long all = 0;
  for (int step = 0; step < 100; step++) { ripple<<<dim3(3, NY / 4, NZ / MARCH), dim3(128, 4)>>>(P, Q); cudaDeviceSynchronize(); }
  double took = now() - start;
  down(q, Q); for (float v : q) all += (long)v;
  printf("wave seconds %.6f check %ld\n", took, all);
}

// Each thread marches along z with that column in registers. The weights are in constant memory.
namespace acoustic {
constexpr int NX = 328, NY = 264, NZ = 248, PLANE = NX * NY, R = 4;
__constant__ float c[R + 1] = {-8.541667f, 1.6f, -0.2f, 0.025397f, -0.001786f};
template <int MARCH> __global__ void step(const float *__restrict__ speed, const float *__restrict__ u, float *__restrict__ v) {
  int at = R + blockIdx.x * blockDim.x + threadIdx.x + (R + blockIdx.y * blockDim.y + threadIdx.y) * NX + (R + blockIdx.z * MARCH) * PLANE;
  float z[MARCH + 2 * R];
#pragma unroll
  for (int k = 0; k < MARCH + 2 * R; k++) z[k] = u[at + (k - R) * PLANE];
#pragma unroll
  for (int k = 0; k < MARCH; k++, at += PLANE) {
    float sum = c[0] * z[k + R];
#pragma unroll
    for (int r = 1; r <= R; r++) sum += c[r] * (u[at + r] + u[at - r] + u[at + r * NX] + u[at - r * NX] + z[k + R + r] + z[k + R - r]);
    v[at] = 2 * z[k + R] - v[at] + speed[at] * sum;
  }
}
void seismic() {
  vector<float> u(PLANE * NZ), speed(u.size()), result(u.size());
  for (int k = 0; k < PLANE * NZ; k++) u[k] = k % 13, speed[k] = 0.02f + 0.01f * (k % 3);
  auto *S = up(speed);
  auto run = [&](auto kernel, int march, dim3 block) {
    auto *U = up(u), *V = up(u);
    dim3 grid((NX - 2 * R) / block.x, (NY - 2 * R) / block.y, (NZ - 2 * R) / march);
    double took = timed(25, [&] { kernel<<<grid, block>>>(S, U, V); cudaDeviceSynchronize(); kernel<<<grid, block>>>(S, V, U); }), all = 0;
    down(result, U); for (float v : result) all += v * v;
    printf("seismic_%d seconds %.6f check %.7e\n", march, took, all);
  };
  run(step<8>, 8, {64, 4}), run(step<16>, 16, {32, 8});
}
}  // namespace acoustic

namespace water {
constexpr int M = 2500, N = 2000, S = M + 1;
using In = const double *__restrict__;
using Out = double *__restrict__;
__global__ void fluxes(In u, In v, In p, Out cu, Out cv, Out z, Out h) {
  int i = blockIdx.x * 128 + threadIdx.x, k = (blockIdx.y * 2 + threadIdx.y) * S + i;
  if (i >= M) return;
  cu[k + 1] = 0.5 * (p[k + 1] + p[k]) * u[k + 1];
  cv[k + S] = 0.5 * (p[k + S] + p[k]) * v[k + S];
  z[k + S + 1] = (v[k + S + 1] - v[k + S] - u[k + S + 1] + u[k + 1]) / (p[k] + p[k + 1] + p[k + S + 1] + p[k + S]);
  h[k] = p[k] + 0.25 * (u[k + 1] * u[k + 1] + u[k] * u[k] + v[k + S] * v[k + S] + v[k] * v[k]);
}
__global__ void advance(Out u, Out v, Out p, In cu, In cv, In z, In h, double dt) {
  int i = blockIdx.x * 128 + threadIdx.x, k = (blockIdx.y * 2 + threadIdx.y) * S + i;
  if (i >= M) return;
  u[k + 1] += dt * ((z[k + S + 1] + z[k + 1]) * (cv[k + S + 1] + cv[k + S] + cv[k] + cv[k + 1]) - h[k + 1] + h[k]);
  v[k + S] -= dt * ((z[k + S + 1] + z[k + S]) * (cu[k + S + 1] + cu[k + S] + cu[k] + cu[k + 1]) + h[k + S] - h[k]);
  p[k] -= dt * (cu[k + 1] - cu[k] + cv[k + S] - cv[k]);
}
void shallow() {
  vector<double> u(S * (N + 1)), v(u), p(u), zero(u);
  for (int j = 1, k = 0; j <= N + 1; j++) for (int i = 1; i <= S; i++, k++) u[k] = (i + j) % 5, v[k] = (i + 2 * j) % 3, p[k] = 50 + i * j % 7;
  auto *U = up(u), *V = up(v), *P = up(p), *CU = up(zero), *CV = up(zero), *Z = up(zero), *H = up(zero);
  dim3 grid(parts(M, 128), N / 2), block(128, 2);
  double all = 0, took = timed(40, [&] {
    fluxes<<<grid, block>>>(U, V, P, CU, CV, Z, H); cudaDeviceSynchronize();
    advance<<<grid, block>>>(U, V, P, CU, CV, Z, H, 1e-4);
  });
  down(p, P); for (double x : p) all += (x - 50) * (x - 50);
  printf("shallow seconds %.6f check %.8e\n", took, all);
}
}  // namespace water

int main() { life(), wave(), acoustic::seismic(), water::shallow(); }
