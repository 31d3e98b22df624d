/* Private storage at each level, routines that share out work, and a region that the host runs. */
#include <stdio.h>
#include <stdlib.h>

static int offset = 2;
#pragma acc declare copyin(offset)

#pragma acc routine worker
static long block_sum(int rows, int columns, long (*cells)[columns]) {
  long sum = 0;
#pragma acc loop worker reduction(+:sum)
  for (int r = 0; r < rows; r++) {
    long row = 0;
#pragma acc loop vector reduction(+:row)
    for (int c = 0; c < columns; c++) row += cells[r][c] = r * c + offset;
    cells[r][0] = row;
    sum += row;
  }
  return sum;
}

#pragma acc routine gang
static void squares(long *out, int n) {
#pragma acc loop gang vector
  for (int i = 0; i < n; i++) out[i] = (long)i * i;
}

static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

int main(int argc, char **argv) {
  int n = 40, m = 1500 * argc, seed[4] = {1, 2, 3, 4}, kept = 5;
  long out[40], *work = malloc(m * sizeof *work);
#pragma acc parallel loop gang private(work[0:m]) firstprivate(seed) copyout(out)
  for (int i = 0; i < n; i++) {
#pragma acc loop vector
    for (int j = 0; j < m; j++) work[j] = i * j + seed[j % 4];
    out[i] = work[m - 1] + work[1];
  }
  printf("%ld %ld\n", out[0], out[39]);

#pragma acc parallel num_gangs(5) firstprivate(seed) copyout(out)
  {
    seed[0] += 10;
#pragma acc loop gang
    for (int i = 0; i < 5; i++) out[i] = seed[0] + fibonacci(i + 5);
  }
  printf("%ld %ld\n", out[0], out[4]);

#pragma acc parallel loop copyout(out)
  for (int i = 0; i < n; i++) {
    long triangle[i + 1];
    triangle[0] = 0;
    for (int j = 1; j <= i; j++) triangle[j] = triangle[j - 1] + j;
    out[i] = triangle[i];
  }
  printf("%ld\n", out[39]);

  static long cells[40][9][45];
#pragma acc parallel loop gang num_workers(4) copyout(out, cells)
  for (int i = 0; i < n; i++) out[i] = block_sum(9, 45, cells[i]) + i;
  printf("%ld %ld\n", out[39], cells[20][8][0]);

#pragma acc parallel copyout(out)
  squares(out, n);
  printf("%ld\n", out[39]);

#pragma acc parallel num_gangs(4, 3) copyout(cells)
#pragma acc loop gang(dim:2)
  for (int i = 0; i < 40; i++)
#pragma acc loop gang(dim:1)
    for (int j = 0; j < 9; j++)
#pragma acc loop vector
      for (int k = 0; k < 45; k++) cells[i][j][k] = i + j + k;
  printf("%ld\n", cells[39][8][44]);

#pragma acc serial copyout(out)
  squares(out, n);
#pragma acc kernels copy(out)
  {
    long largest = out[39];
    squares(out, 5);
    out[5] = largest + out[4];
  }
  printf("%ld\n", out[5]);

  /* Each gang counts the iterations that it is dealt, three at a time. */
  int dealt = 0;
#pragma acc parallel num_gangs(4) firstprivate(dealt) copyout(out)
#pragma acc loop gang(static:3 * argc)
  for (int i = 0; i < n; i++) out[i] = ++dealt;
  printf("%ld %ld %ld %ld\n", out[2], out[3], out[12], out[39]);

#pragma acc serial if(argc > 5) copyout(out)
  out[0] = ++kept;
  printf("%ld %d\n", out[0], kept);
  free(work);
}
