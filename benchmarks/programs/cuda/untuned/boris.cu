// boris.c: ions move as 16-byte words, directly (a), or coalesced through shared memory (b, c).
#include "../common.cuh"

struct alignas(16) Ion { double x, y, z, vx, vy, vz; };

__device__ Ion pushed(Ion p, int cells, int substeps, double dt, const double *__restrict__ field) {
  for (int s = 0; s < substeps; s++) {
    int c = min(max((int)p.z, 0), cells - 1);
    double slope = field[c + 1] - field[c];
    double tx = -0.25 * dt * slope * p.x, ty = -0.25 * dt * slope * p.y;
    double tz = 0.5 * dt * (field[c] + slope * (p.z - c));
    double scale = 2 / (1 + tx * tx + ty * ty + tz * tz);
    double ux = p.vx + p.vy * tz - p.vz * ty;
    double uy = p.vy + p.vz * tx - p.vx * tz;
    double uz = p.vz + p.vx * ty - p.vy * tx;
    p.vx += scale * (uy * tz - uz * ty);
    p.vy += scale * (uz * tx - ux * tz);
    p.vz += scale * (ux * ty - uy * tx);
    p.x += dt * p.vx, p.y += dt * p.vy, p.z += dt * p.vz;
  }
  return p;
}

__global__ void direct(int n, int cells, int substeps, double dt, const double *__restrict__ field,
                       Ion *__restrict__ ions) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) ions[i] = pushed(ions[i], cells, substeps, dt, field);
}

template <int THREADS>
__global__ void staged(int n, int cells, int substeps, double dt, const double *__restrict__ field,
                       Ion *__restrict__ ions) {
  __shared__ Ion stage[THREADS];
  int lane = threadIdx.x % 32, first = blockIdx.x * THREADS + threadIdx.x - lane, count = min(32, n - first);
  double2 *far = (double2 *)(ions + first), *near = (double2 *)(stage + threadIdx.x - lane);
#pragma unroll
  for (int k = 0; k < 3; k++)
    if (32 * k + lane < 3 * count) near[32 * k + lane] = __ldcs(far + 32 * k + lane);
  __syncwarp();
  if (lane < count) stage[threadIdx.x] = pushed(stage[threadIdx.x], cells, substeps, dt, field);
  __syncwarp();
#pragma unroll
  for (int k = 0; k < 3; k++)
    if (32 * k + lane < 3 * count) __stcs(far + 32 * k + lane, near[32 * k + lane]);
}

int main() {
  int n = 8000000, cells = 1024, substeps = 4, rounds = 60;
  vector<double> field(cells + 1);
  for (int c = 0; c <= cells; c++) field[c] = 1 + 8 * (c / (double)cells - 0.5) * (c / (double)cells - 0.5);
  double *d_field = up(field);
  auto run = [&](const char *name, auto kernel, int threads) {
    vector<Ion> ions(n);
    for (int i = 0; i < n; i++)
      ions[i] = {i % 19 * 0.1, i % 23 * 0.1, cells * (0.1 + 0.8 * (i * 2654435761u >> 12) / 1048576),
                 i % 29 * 0.1 - 1.4, i % 31 * 0.1 - 1.5, i % 37 * 0.1 - 1.83};
    Ion *d_ions = up(ions);
    double seconds = timed(rounds, [&] {
      kernel<<<parts(n, threads), threads>>>(n, cells, substeps, 0.05, d_field, d_ions);
    });
    down(ions, d_ions);
    double check = 0;
    for (int i = 0; i < n; i++) {
      Ion p = ions[i];
      check += (p.x * p.x + 2 * p.y * p.y + p.z / cells + p.vx * p.vx + p.vy + p.vz * p.vz) * (1 + i % 13);
    }
    printf("%s seconds %.6f check %.9e\n", name, seconds, check);
    cudaFree(d_ions);
  };
  run("boris_a", direct, 256);
  run("boris_b", staged<128>, 128);
  run("boris_c", staged<256>, 256);
}
