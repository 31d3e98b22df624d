/* An image made and fetched block by block: one step after the other, then as a pipeline in which
 * a block is copied while the next ones are computed. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

enum { BLOCKS = 16, MOST_STEPS = 64, ROUNDS = 10 };

#pragma acc routine seq
static int steps_to_escape(int column, int row, int size) {
  const float a = 2.5f * column / size - 2, b = 2.5f * row / size - 1.25f;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < MOST_STEPS && x * x + y * y < 4; steps++) {
    float next = x * x - y * y + a;
    y = 2 * x * y + b;
    x = next;
  }
  return steps;
}

static void draw_in_turn(unsigned char *restrict image, int size) {
  const int rows = size / BLOCKS;
  for (int first = 0; first < size; first += rows) {
#pragma acc parallel loop present(image[0 : size * size])
    for (int row = first; row < first + rows; row++)
#pragma acc loop
      for (int column = 0; column < size; column++)
        image[row * size + column] = steps_to_escape(column, row, size);
#pragma acc update self(image[first * size : rows * size])
  }
}

static void draw_pipelined(unsigned char *restrict image, int size) {
  const int rows = size / BLOCKS;
  for (int first = 0; first < size; first += rows) {
    int queue = first / rows % 3;
#pragma acc parallel loop present(image[0 : size * size]) async(queue)
    for (int row = first; row < first + rows; row++)
#pragma acc loop
      for (int column = 0; column < size; column++)
        image[row * size + column] = steps_to_escape(column, row, size);
#pragma acc update self(image[first * size : rows * size]) async(queue)
  }
#pragma acc wait
}

static void measure(const char *name, void draw(unsigned char *, int), int size) {
  unsigned char *image = calloc(size, size);
  double start = 0, stop;
#pragma acc data create(image[0 : size * size])
  {
    for (int round = -4; round < ROUNDS; round++) { /* the first rounds pin the image */
      if (round == 0) start = now();
      draw(image, size);
    }
    stop = now();
  }
  long inside = 0;
  for (int at = 0; at < size * size; at++) inside += image[at] == MOST_STEPS;
  printf("%s seconds %.6f check %.3f\n", name, (stop - start) / ROUNDS, 1.0 * inside / size / size);
  free(image);
}

int main(int argc, char **argv) {
  int size = (argc > 1 ? atoi(argv[1]) : 16384) / BLOCKS * BLOCKS;
  measure("mandelbrot_sync", draw_in_turn, size);
  measure("mandelbrot_async", draw_pipelined, size);
}
