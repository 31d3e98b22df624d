// Lennard-Jones forces from lists of neighbours.
#include <cstdio>
#include <vector>
#include "clock.h"

struct Vector { double x, y, z; };

int main() {
  int side = 80, n = side * side * side, most = 56;
  std::vector<Vector> places(n), pushes(n);
  std::vector<int> lengths(n), lists(n * most);
  for (int i = 0; i < n; i++) {
    places[i] = {i % side + 0.01 * (i % 7), i / side % side + 0.01 * (i % 5), i / side / side + 0.01 * (i % 3)};
    lengths[i] = most - i % 9;
    for (int k = 0; k < most; k++) lists[i * most + k] = (i + 1 + k % 4 + k / 4 % 4 * side + k / 16 * side * side) % n;
  }
  Vector *place = places.data(), *force = pushes.data();
  int *length = lengths.data(), *list = lists.data();
  double start = 0, stop, all = 0;
#pragma acc data copyin(place[0:n], length[0:n], list[0:n*most]) copyout(force[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        double fx = 0, fy = 0, fz = 0;
#pragma acc loop reduction(+:fx, fy, fz)
        for (int k = 0; k < length[i]; k++) {
          int j = list[i * most + k];
          double dx = place[i].x - place[j].x, dy = place[i].y - place[j].y, dz = place[i].z - place[j].z;
          double r2 = dx * dx + dy * dy + dz * dz;
          if (r2 < 16) {
            double s2 = 1 / r2, s6 = s2 * s2 * s2, f = 48 * s6 * (s6 - 0.5) * s2;
            fx += f * dx, fy += f * dy, fz += f * dz;
          }
        }
        force[i] = {fx, fy, fz};
      }
    }
    stop = now();
  }
  for (Vector f : pushes) all += f.x * f.x + f.y * f.y + f.z * f.z;
  std::printf("forces seconds %.6f check %.7e\n", stop - start, all);
}
