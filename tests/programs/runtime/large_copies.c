/* Each size and way of copying, often enough to be pinned, and again after the memory is freed. */
#include <stdio.h>
#include <stdlib.h>

static int cube[40][50][60];

static long trips(int *a, long n, int queue) {
  long wrong = 0;
  for (long i = 0; i < n; i++) a[i] = i;
  for (int round = 1; round <= 4; round++) {
#pragma acc parallel loop copy(a[0:n]) async(queue)
    for (long i = 0; i < n; i++) a[i] += 1;
  }
#pragma acc wait
  for (long i = 0; i < n; i++) wrong += a[i] != i + 4;
  return wrong;
}

int main(void) {
  long wrong = 0;
  for (long n = 3; n < 6000000; n = n * 5 + 1)
    for (int k = 0; k < 3; k++) {
      int *a = malloc((n + 1) * sizeof *a);
      wrong += trips(a + k % 2, n, k == 1 ? 1 : -2);
      free(a);
    }
  int local[300000];
  wrong += trips(local, 300000, 2) + trips(local, 300000, -2) + trips(&cube[0][0][0], 120000, 3);

#pragma acc enter data create(zero: cube)
#pragma acc update device(cube[3:30][5:40][7:50])
#pragma acc exit data copyout(cube)
  for (int i = 0; i < 40; i++)
    for (int j = 0; j < 50; j++)
      for (int k = 0; k < 60; k++) {
        int inside = i >= 3 && i < 33 && j >= 5 && j < 45 && k >= 7 && k < 57;
        wrong += cube[i][j][k] != (inside ? (i * 50 + j) * 60 + k + 4 : 0);
      }
  printf("wrong %ld\n", wrong);
}
