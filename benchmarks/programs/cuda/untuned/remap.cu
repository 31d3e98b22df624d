// remap.f90: a thread for each column. The work arrays are in local memory (a) or shared memory (b),
// or only the depths are kept there, and the contents are summed as the second sweep needs them (c).
#include "../common.cuh"

constexpr int MOST = 64;
enum Home { LOCAL, SHARED, DEPTHS };

template <Home HOME, int THREADS>
__global__ void remap(int columns, int layers, const double *__restrict__ thickness,
                      const double *__restrict__ salt, double *__restrict__ even) {
  extern __shared__ double shared[];
  double local[HOME == LOCAL ? 2 * (MOST + 1) : 1];
  int i = blockIdx.x * THREADS + threadIdx.x;
  if (i >= columns) return;
  auto work = [&](int k) -> double & {
    return HOME == LOCAL ? local[k] : shared[k * THREADS + threadIdx.x];
  };
  double z_sum = 0, salt_sum = 0;
#pragma unroll 10
  for (int k = 0; k < layers; k++) {
    double h = thickness[k * columns + i];
    work(k) = z_sum += h;
    if (HOME != DEPTHS) work(layers + k) = salt_sum += h * salt[k * columns + i];
  }
  auto content_to = [&](int k, double before) {
    return HOME == DEPTHS ? before + thickness[k * columns + i] * salt[k * columns + i] : work(layers + k);
  };
  double step = z_sum / layers, above = 0, top = 0, bottom = work(0), upper = 0, lower = content_to(0, 0);
  for (int k = 0, from = 0; k < layers; k++) {
    double z = (k + 1) * step;
    while (from < layers - 1 && bottom < z) {
      top = bottom, upper = lower, from++;
      bottom = work(from), lower = content_to(from, upper);
    }
    double below = upper + (lower - upper) * (z - top) / (bottom - top);
    even[k * columns + i] = (below - above) / step;
    above = below;
  }
}

int main() {
  int columns = 500000, layers = 50, rounds = 40;
  vector<double> thickness(columns * layers), salt(columns * layers), even(columns * layers);
  for (int k = 1; k <= layers; k++)
    for (int i = 1; i <= columns; i++) {
      thickness[(k - 1) * columns + i - 1] = 2 + 0.25 * k + (3 * i + 17 * k) % 41 / 8.0;
      salt[(k - 1) * columns + i - 1] = (i + 29 * k) % 53 / 16.0;
    }
  double *d_thickness = up(thickness), *d_salt = up(salt), *d_even = up(even);
  auto run = [&](const char *name, auto kernel, int threads, int shared_arrays) {
    int bytes = shared_arrays * layers * threads * sizeof(double);
    cudaMemset(d_even, 0, even.size() * sizeof(double));
    double seconds = timed(rounds, [&] {
      kernel<<<parts(columns, threads), threads, bytes>>>(columns, layers, d_thickness, d_salt, d_even);
    });
    down(even, d_even);
    double check = 0;
    for (int k = 1; k <= layers; k++)
      for (int i = 1; i <= columns; i++) {
        double value = even[(k - 1) * columns + i - 1];
        check += value * value * (1 + (i + 3 * k) % 17);
      }
    printf("%s seconds %.6f check %.9e\n", name, seconds, check);
  };
  run("remap_a", remap<LOCAL, 128>, 128, 0);
  run("remap_b", remap<SHARED, 32>, 32, 2);
  run("remap_c", remap<DEPTHS, 64>, 64, 1);
}
