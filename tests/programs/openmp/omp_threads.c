// acc: -fopenmp
// Blocks that every team or thread runs, their numbers, and OpenMP on the host beside them.
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int teams = 3, threads = 5, seen[3][5] = {0}, count = 0, on_host = 1;
#pragma omp target teams num_teams(teams) map(seen, count) map(from: on_host)
  {
    if (omp_get_team_num() == 0) on_host = omp_is_initial_device() + omp_get_thread_num();
#pragma omp parallel num_threads(threads)
    {
      int me = omp_get_thread_num();
      seen[omp_get_team_num()][me] = 10 * omp_get_num_teams() + omp_get_num_threads() + me;
#pragma omp atomic
      count++;
    }
  }
  printf("%d %d %d %d\n", on_host, count, seen[0][0], seen[2][4]);

  double a[100], sum = -1;
  int last = 0, in_range[100];
#pragma omp target parallel map(from: a) map(sum)
  {
    double half;
#pragma omp for
    for (int i = 0; i < 100; i++) {
      half = i / 2.0;
      a[i] = half;
    }
#pragma omp single
    sum = a[99];
#pragma omp for reduction(+: sum)
    for (int i = 0; i < 100; i++) sum += a[i];
  }
#pragma omp target teams distribute parallel for lastprivate(last) nowait
  for (int i = 0; i < 100; i++) {
    last = 2 * i;
    in_range[i] = omp_get_thread_num() < omp_get_num_threads() &&
                  omp_get_team_num() < omp_get_num_teams();
  }
#pragma omp taskwait
  int all = 0;
#pragma omp parallel for reduction(+: all)
  for (int i = 0; i < 100; i++) all += in_range[i];
  printf("%g %d %d\n", sum, last, all);

  // OpenMP's defaults: a scalar is firstprivate, and only `always` moves what is present.
  int cells[2] = {1, 2}, device = omp_get_default_device(), first, second;
#pragma omp target enter data map(to: cells)
  cells[0] = 7;
#pragma omp target map(always, to: cells) map(from: first)
  first = cells[0];
  int *raw = omp_target_alloc(sizeof cells, device);
#pragma omp target is_device_ptr(raw)
  raw[1] = cells[1] + first;
  omp_target_memcpy(&second, raw, sizeof(int), 0, sizeof(int), omp_get_initial_device(), device);
  omp_target_free(raw, device);
#pragma omp target exit data map(delete: cells)
  printf("%d %d %d\n", first, second, omp_target_is_present(cells, device));
}
