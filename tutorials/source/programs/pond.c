#include <math.h>
#include <stdio.h>

enum { N = 512, HILLS = 200, STEPS = 400 }; //: -large
enum { N = SIDE, HILLS = 200, STEPS = 400 }; //: large
static double hill_x[HILLS], hill_y[HILLS];
static double depth[N][N], height[N][N], speed[N][N];

// A random walk over the pond leaves a hill at each stop.
void place_hills(void) {
  long seed = 2024;
  for (int k = 0; k < HILLS; k++) {
    seed = seed * 16807 % 2147483647;
    hill_x[k] = seed / 2147483647.0;
    seed = seed * 16807 % 2147483647;
    hill_y[k] = seed / 2147483647.0;
  }
}

// The water is shallow over the hills.
void shape_bed(void) {
#pragma acc parallel loop collapse(2) //: loops
  for (int y = 0; y < N; y++)
    for (int x = 0; x < N; x++) {
      double bed = 0;
      for (int k = 0; k < HILLS; k++) {
        double dx = (double)x / N - hill_x[k], dy = (double)y / N - hill_y[k];
        bed += exp(-300 * (dx * dx + dy * dy));
      }
      depth[y][x] = 1 / (1 + bed);
    }
}

// A stone falls in the middle.
void drop_stone(void) {
  for (int y = N / 2 - 20; y < N / 2 + 20; y++)
    for (int x = N / 2 - 20; x < N / 2 + 20; x++)
      height[y][x] = exp(-((x - N / 2) * (x - N / 2) + (y - N / 2) * (y - N / 2)) / 40.0);
}

// Each point of the surface is pulled towards its four neighbours.
void accelerate(void) {
#pragma acc parallel loop collapse(2) //: loops
  for (int y = 1; y < N - 1; y++)
    for (int x = 1; x < N - 1; x++) {
      double around = height[y][x - 1] + height[y][x + 1] + height[y - 1][x] + height[y + 1][x];
      speed[y][x] += 0.4 * depth[y][x] * (around - 4 * height[y][x]);
    }
}

void move(void) {
#pragma acc parallel loop collapse(2) //: loops
  for (int y = 1; y < N - 1; y++)
    for (int x = 1; x < N - 1; x++) height[y][x] += speed[y][x];
}

double highest_wave(void) {
  double highest = 0;
#pragma acc parallel loop collapse(2) reduction(max:highest) //: loops
  for (int y = 0; y < N; y++)
    for (int x = 0; x < N; x++) highest = fmax(highest, height[y][x]);
  return highest;
}

int main(void) {
  place_hills();
  drop_stone();
#pragma acc data copyin(hill_x, hill_y, height, speed) create(depth) //: data
  {
    shape_bed();
    for (int step = 1; step <= STEPS; step++) {
      accelerate();
      move();
      if (step % 200 == 0) printf("step %d: the highest wave is %.6f\n", step, highest_wave());
    }
  }
}
