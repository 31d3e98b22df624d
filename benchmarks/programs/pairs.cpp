// The distances between all pairs of atoms in a periodic box, counted into bins.
#include <cmath>
#include <cstdio>
#include <vector>
#include "clock.h"

static void count_pairs(const double *x, const double *y, const double *z, int n, double box,
                        unsigned long long *counts, int bins) {
  double cut = box / 2, width = cut / bins;
#pragma acc parallel loop present(x, y, z, counts)
  for (int i = 0; i < n; i++) {
#pragma acc loop
    for (int j = 0; j < n; j++) {
      double dx = x[i] - x[j], dy = y[i] - y[j], dz = z[i] - z[j];
      dx -= box * std::round(dx / box), dy -= box * std::round(dy / box), dz -= box * std::round(dz / box);
      double r = std::sqrt(dx * dx + dy * dy + dz * dz);
      if (r < cut) {
#pragma acc atomic
        counts[int(r / width)] += 1;
      }
    }
  }
}

int main() {
  int n = 12000, bins = 1000;
  std::vector<double> places(3 * n);
  std::vector<unsigned long long> table(bins);
  for (int k = 0; k < 3 * n; k++) places[k] = (1u * k * k * 2654435761u >> 12) * (37.0 / (1 << 20));
  double *x = places.data(), start = 0, stop, all = 0;
  unsigned long long *counts = table.data();
#pragma acc data copyin(x[0:3*n]) copy(counts[0:bins])
  {
    for (int round = 0; round <= 10; round++) {
      if (round == 1) start = now();
      count_pairs(x, x + n, x + 2 * n, n, 37, counts, bins);
    }
    stop = now();
  }
  for (int k = 0; k < bins; k++) all += double(k) * table[k];
  std::printf("pairs seconds %.6f check %.0f\n", stop - start, all);
}
