/* What one thread writes to its team's scalar, the others read after a barrier. */
#include <omp.h>
#include <stdio.h>

int main(void) {
  int seen[2][4];
#pragma omp target teams num_teams(2) thread_limit(4) map(from: seen)
  {
    int start = 1;
#pragma omp parallel
    {
      if (omp_get_thread_num() == 0) start += 100 * omp_get_team_num() / start;
#pragma omp barrier
      seen[omp_get_team_num()][omp_get_thread_num()] = start;
    }
  }
  printf("%d %d\n", seen[0][3], seen[1][3]);
}
