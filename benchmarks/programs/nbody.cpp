// All pairs of bodies, kept as an array of structs.
#include <cmath>
#include <cstdio>
#include <vector>
#include "clock.h"

struct Body { float x, y, z, mass; };

int main() {
  const int n = 30011;
  std::vector<Body> all(n);
  std::vector<float> pulls(n);
  for (int i = 0; i < n; i++) all[i] = {float(i % 31), float(i % 37), float(i % 41), 1.0f + i % 3};
  Body *bodies = all.data();
  float *pull = pulls.data();
  double start = 0, stop;
#pragma acc data copyin(bodies[0:n]) copyout(pull[0:n])
  {
    for (int round = 0; round <= 10; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
#pragma acc loop reduction(+:ax, ay, az)
        for (int j = 0; j < n; j++) {
          float dx = bodies[j].x - bodies[i].x, dy = bodies[j].y - bodies[i].y,
                dz = bodies[j].z - bodies[i].z;
          float squared = dx * dx + dy * dy + dz * dz + 0.5f;
          float scale = bodies[j].mass / (squared * std::sqrt(squared));
          ax += dx * scale, ay += dy * scale, az += dz * scale;
        }
        pull[i] = std::sqrt(ax * ax + ay * ay + az * az);
      }
    }
    stop = now();
  }
  double sum = 0;
  for (float each : pulls) sum += each;
  std::printf("nbody seconds %.6f check %.7g\n", stop - start, sum);
}
