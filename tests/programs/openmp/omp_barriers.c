// What the threads of a `parallel` block keep across barriers, and what they do one at a time.
#include <omp.h>
#include <stdio.h>

int main(void) {
  int n = 1000, threads = 6, told = 0, bins[3] = {0}, share[6] = {0};
  double sum = 0;
#pragma omp target parallel num_threads(threads) map(sum, told, bins, share)
  {
    double part = 0;
    int own[3] = {0};
#pragma omp single
    told = omp_get_num_threads();
#pragma omp for nowait
    for (int i = n; i > 0; i -= 2) {
      part += i;
      own[i % 3]++;
    }
#pragma omp for
    for (int i = 0; i < n; i++) share[omp_get_thread_num()]++;
#pragma omp atomic
    sum += part;
#pragma omp critical(merge)
    for (int b = 0; b < 3; b++) bins[b] += own[b];
  }
  for (int t = 1; t < threads; t++) share[0] += share[t];
  printf("%g %d %d %d %d %d\n", sum, told, bins[0], bins[1], bins[2], share[0]);

  int ring[4], passed[4], base = 100;
#pragma omp target teams num_teams(1) thread_limit(4) map(from : ring, passed)
#pragma omp parallel firstprivate(base)
  {
    int me = omp_get_thread_num();
    base += me;
    ring[me] = base;
#pragma omp barrier
    passed[me] = ring[(me + 1) % omp_get_num_threads()] + base;
  }
  printf("%d %d\n", passed[0], passed[3]);

  int totals[3];
#pragma omp target teams num_teams(3) thread_limit(8) map(from : totals)
  {
    int shared[8];
#pragma omp parallel
    {
      const int me = omp_get_thread_num();
      shared[me] = me + 10 * omp_get_team_num();
      int k;
      for (k = 0; k < me; k++) shared[me]++;
#pragma omp barrier
      shared[me] -= k;
      for (int half = omp_get_num_threads() / 2; half > 0; half >>= 1) {
#pragma omp barrier
        if (me < half) shared[me] += shared[me + half];
      }
      if (me == 0) totals[omp_get_team_num()] = shared[0];
    }
  }
  printf("%d %d\n", totals[0], totals[2]);

  double a[64] = {[32] = 64}, b[64] = {0};
  int i, step, steps = 0, largest = 0, where = -1;
#pragma omp target parallel private(step) map(steps)
  for (step = 0; step < 100; step++) {
#pragma omp for
    for (i = 1; i < 63; i++) b[i] = (a[i - 1] + 2 * a[i] + a[i + 1]) / 4;
#pragma omp for
    for (i = 1; i < 63; i++) a[i] = b[i];
#pragma omp single
    steps = step + 1;
    if (a[32] <= 20) break;
  }
#pragma omp target parallel for map(largest, where)
  for (i = 0; i < 64; i++) {
#pragma omp critical
    if (a[i] > largest) largest = a[i], where = i;
  }
  printf("%d %d %d\n", steps, largest, where);
}
