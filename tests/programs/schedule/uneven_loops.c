// Iterations whose inner loops differ in length, so that a GPU's idle lanes take new ones.
#include <math.h>
#include <stdio.h>
#define MOST 700001

typedef struct { unsigned seed; int steps; } Walker;
static int results[MOST], counts[64];
static Walker walkers[MOST];

#pragma acc routine seq
static int draw(unsigned *seed) { /* from 0 to 7, and 0 half of the time */
  *seed = *seed * 1664525u + 1013904223u;
  return 7 - (int)log2((*seed >> 24) + 1.5) + (*seed >> 24 == 255);
}

static long with_while(int n) {
  long total = 0;
#pragma acc parallel loop reduction(+:total) present(results)
  for (int i = 0; i < n; i++) {
    unsigned seed = i * 2654435761u;
    int left = i % 3, steps = 0;
    while (left > 0 && steps < 200) left += draw(&seed) - 1, steps++;
    int score = steps * 3 + left;
    results[i] = score, total += score;
  }
  return total;
}

static long with_jumps(int n) {
  long total = 0;
#pragma acc parallel loop reduction(+:total) present(results, counts)
  for (long i = n - 1; i >= 0; i--) {
    unsigned seed = i * 40503u;
    int k;
    for (k = 0; k < 40; k++) {
      int found = draw(&seed);
      if (found == 0) continue;
      if (found > 3) break;
#pragma acc atomic update
      counts[k + found]++;
      total += found;
    }
    results[i] = k;
  }
  return total;
}

static long with_the_test_last(int n) {
  int longest = 0, last[3];
#pragma acc parallel loop reduction(max:longest) private(last) present(results, walkers)
  for (int i = 0; i < n; i += 2) {
    Walker own = {walkers[i].seed + 977u * i, 0};
    last[0] = last[1] = last[2] = 0;
    do {
      if (++own.steps % 4 == 0) continue;
      last[own.steps % 3] += own.seed % 5;
    } while (draw(&own.seed) < 3);
    walkers[i] = own;
    results[i] = last[0] + 2 * last[1] + 3 * last[2];
    if (own.steps > longest) longest = own.steps;
  }
  return longest;
}

static long with_a_step(int n) {
#pragma acc parallel loop present(results)
  for (int i = 0; i < n; i++) {
    int sum = 0;
    for (unsigned seed = i * 69069u, mask = 1; draw(&seed) < 2; mask = mask * 2 % 31) {
      switch (seed >> 8 & 3) {
        case 0: continue;
        case 1: sum += 5; break;
        default: sum += mask;
      }
      sum++;
    }
    results[i] = sum;
  }
  return 0;
}

int main(void) {
  long (*kernels[])(int) = {with_while, with_jumps, with_the_test_last, with_a_step};
  int sizes[] = {0, 1, 5, 33, 1000, MOST};
#pragma acc data copyin(results, counts, walkers)
  for (int kernel = 0; kernel < 4; kernel++) {
    for (int size = 0; size < 6; size++) {
      unsigned long hash = kernels[kernel](sizes[size]);
#pragma acc update self(results, counts)
      for (int i = 0; i < MOST; i++) hash = hash * 31 + results[i] + counts[i % 64];
      printf(" %lu", hash % 1000003);
    }
    printf("\n");
  }
}
