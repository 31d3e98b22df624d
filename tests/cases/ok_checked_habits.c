// Habits that look like faults to a careless checker.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define N 96

typedef struct { double *value; int used, spare; } Bag;

static void put(double *to, int at, double value) { to[at] = value; }

static void shuffle(int *order) {
  for (int i = 0; i < N; i++) order[i] = i * 7 % N;
}

static void scale(int n, double *to, const double *from) {
#pragma acc parallel loop present(to[0:n], from[0:n])
  for (int i = 0; i < n; i++) to[i] = 2 * from[i];
}

// Its array leaves the device with newer values, and the next call has the same stack.
static int scratch(int fill) {
  int work[N], sum = 0;
  memset(work, 0, sizeof work);
  for (int i = 0; i < N; i++) sum += work[i];
#pragma acc parallel loop copyin(work)
  for (int i = 0; i < N; i++) work[i] = fill;
  return sum;
}

int main(void) {
  static double a[N], b[N], grid[N][N], edge[N];
  int order[N], seen[4] = {0}, count[4] = {0};
  shuffle(order);
  for (int i = 0; i < N; i++) a[i] = i;
#pragma acc data copyin(order, a) copy(b, seen, count, grid) copyout(edge)
  {
    // A permutation, flags that all get one value, atomics, and private scratch.
#pragma acc parallel loop
    for (int i = 0; i < N; i++) {
      double own[4];
      for (int k = 0; k < 4; k++) put(own, (k + order[i]) % 4, a[i]);
      put(b, order[i], own[0] + own[3]);
      seen[order[i] % 3] = 1;
#pragma acc atomic update
      count[order[i] % 4]++;
    }
    // Vector loops that follow each other in a gang, and one that a `while` repeats.
#pragma acc parallel loop gang
    for (int i = 0; i < N; i++) {
#pragma acc loop vector
      for (int j = 0; j < N; j++) grid[i][order[j]] = j;
      int pass = 0;
      while (pass++ < 2) {
#pragma acc loop vector
        for (int j = 0; j < N; j++) grid[i][order[(j + pass) % N]] += 1;
      }
    }
    scale(N, b, b);
    // The host uses the half that the device leaves alone, and writes values that it has already.
#pragma acc parallel loop
    for (int i = 1; i < N / 2; i++) edge[i] = a[i], a[i] = -a[i];
    printf("%g\n", a[N - 1]);
    shuffle(order);
#pragma acc parallel loop
    for (int i = 0; i < N; i++) b[order[i]] += 1;
  }
  printf("%g %g %g %d %d\n", b[7], grid[5][7], edge[3], seen[2] + seen[3], count[1]);

  // A struct whose members have values only in part is copied whole.
  Bag bag = {calloc(N, sizeof(double))}, bags[2];
#pragma acc parallel copyin(bag, bag.value[0:N]) copyout(bags) num_gangs(1)
  bags[0].used = 1 + bag.value[0], bags[1] = bags[0];
  printf("%d %d\n", bags[1].used, scratch(1) + scratch(2));
  return 0;
}
