// arakawa.f90: each thread walks down ROWS rows, and keeps both 3 x 3 windows in registers.
#include "../common.cuh"
#include <cstdlib>

struct Row { double w, c, e; };
__device__ Row row_at(const double *__restrict__ a, int at) { return {a[at - 1], a[at], a[at + 1]}; }

template <int ROWS>
__global__ void step(int nx, int ny, const double *__restrict__ psi, const double *__restrict__ dye,
                     double *__restrict__ next) {
  int i = blockIdx.x * blockDim.x + threadIdx.x, first = 1 + (blockIdx.y * blockDim.y + threadIdx.y) * ROWS;
  if (i < 1 || i >= nx - 1 || first >= ny - 1) return;
  int at = first * nx + i;
  Row ps = row_at(psi, at - nx), p = row_at(psi, at), qs = row_at(dye, at - nx), q = row_at(dye, at);
  auto advance = [&] {
    Row pn = row_at(psi, at + nx), qn = row_at(dye, at + nx);
    double j1 = (p.e - p.w) * (qn.c - qs.c) - (pn.c - ps.c) * (q.e - q.w);
    double j2 = p.e * (qn.e - qs.e) - p.w * (qn.w - qs.w) - pn.c * (qn.e - qn.w) + ps.c * (qs.e - qs.w);
    double j3 = qn.c * (pn.e - pn.w) - qs.c * (ps.e - ps.w) - q.e * (pn.e - ps.e) + q.w * (pn.w - ps.w);
    next[at] = q.c - 0.05 / 12 * (j1 + j2 + j3);
    ps = p, p = pn, qs = q, q = qn, at += nx;
  };
  if (first + ROWS < ny) {
#pragma unroll
    for (int r = 0; r < ROWS; r++) advance();
  } else {
    for (int j = first; j < ny - 1; j++) advance();
  }
}

template <int ROWS> void run(const char *name, dim3 block) {
  int nx = 4000, ny = 4000, rounds = 60;
  vector<double> psi(nx * ny), dye(nx * ny);
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++) {
      psi[(j - 1) * nx + i - 1] = abs(i % 200 - 100) * abs(j % 160 - 80) / 100.0;
      dye[(j - 1) * nx + i - 1] = (7 * i + 13 * j) % 101 / 100.0;
    }
  double *d_psi = up(psi), *d_dye = up(dye), *d_next = up(dye);
  dim3 grid(parts(nx, block.x), parts(ny - 2, block.y * ROWS));
  double seconds = timed(rounds, [&] {
    step<ROWS><<<grid, block>>>(nx, ny, d_psi, d_dye, d_next);
    cudaDeviceSynchronize();
    step<ROWS><<<grid, block>>>(nx, ny, d_psi, d_next, d_dye);
  });
  down(dye, d_dye);
  double check = 0;
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++) {
      double excess = dye[(j - 1) * nx + i - 1] - 0.5;
      check += excess * excess * (1 + (i + 3 * j) % 17);
    }
  printf("%s seconds %.6f check %.9e\n", name, seconds, check);
  cudaFree(d_psi), cudaFree(d_dye), cudaFree(d_next);
}

int main() {
  run<2>("arakawa_a", dim3(64, 4));
  run<4>("arakawa_b", dim3(128, 2));
  run<8>("arakawa_c", dim3(128, 1));
}
