// Tables under `atomic` with a row for each trip of the outer loop, and updates that stray from it.
#include <stdio.h>
#include <stdlib.h>
#define POINTS 100003

static unsigned points[POINTS];
static long square[40][700];

static void show(const int *table, int length) {
  unsigned long hash = 0;
  for (int at = 0; at < length; at++) hash = hash * 31 + table[at];
  printf("%lu\n", hash % 1000003);
}

// The loop takes the rows from `first` to `last`, and reaches `stray` elements into the next.
static void vote(int rows, int width, int first, int last, int stray, int n) {
  int length = rows * width, *votes = calloc(length, sizeof *votes);
#pragma acc parallel loop collapse(2) copy(votes[0:length]) present(points)
  for (int row = first; row <= last; row++)
    for (int p = 0; p < n; p++) {
      int place = (points[p] >> row % 8) % (width + stray);
#pragma acc atomic update
      votes[row * width + place] += 1 + p % 3;
    }
  show(votes, length), free(votes);
}

int main(void) {
  for (int p = 0; p < POINTS; p++) points[p] = p * 2654435761u >> 8;
#pragma acc data copyin(points)
  {
    vote(24, 6145, 0, 23, 0, POINTS);
    vote(24, 8192, 0, 23, 0, POINTS);
    vote(24, 8193, 0, 23, 0, POINTS);
    vote(24, 100, 0, 23, 0, POINTS);
    vote(24, 1001, 6, 17, 500, POINTS);
    vote(1500, 7, 0, 1499, 0, 29);
#pragma acc parallel loop copy(square)
    for (int p = 0; p < POINTS; p++)
#pragma acc loop
      for (int row = 0; row < 40; row++) {
#pragma acc atomic update
        square[row][(points[p] + row) % 700] -= 1L << 30;
      }
  }
  long sum = 0;
  for (int at = 0; at < 40 * 700; at++) sum += square[at / 700][at % 700] / 1024 * (at % 13);
  printf("%ld\n", sum);
}
