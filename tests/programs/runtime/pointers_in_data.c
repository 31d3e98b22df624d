/* Attached pointers keep one value on each side, whatever is copied and in whichever order. */
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int n; double *x; int calls; } Vector;

int main(void) {
  Vector v = {50, malloc(50 * sizeof(double)), 0};
  double *x = v.x;
#pragma acc data copyout(v.x[10:40]) copy(v)
  {
    v.n = 49;
#pragma acc update device(v)
#pragma acc parallel loop present(v)
    for (int i = 10; i < 50; i++) v.x[i] = v.n + i;
#pragma acc serial present(v)
    v.calls++;
#pragma acc update self(v)
  }
  printf("member %g %g, calls %d, same %d\n", v.x[10], v.x[49], v.calls, v.x == x);

  int rows = 30, columns = 20, **grid = malloc(rows * sizeof *grid);
  for (int r = 0; r < rows; r++) grid[r] = calloc(columns, sizeof **grid);
#pragma acc enter data copyin(grid[0:rows][0:columns])
  for (int round = 1; round <= 3; round++) {
#pragma acc parallel loop collapse(2) present(grid[0:rows][0:columns])
    for (int r = 0; r < rows; r++)
      for (int c = 0; c < columns; c++) grid[r][c] += round * (r + c);
  }
#pragma acc update self(grid[2:1][3:2])
  printf("part %d %d\n", grid[2][3], grid[2][4]);
#pragma acc exit data copyout(grid[0:rows][0:columns])
  printf("rows %d, present %d %d\n", grid[29][19], acc_is_present(grid, 8), acc_is_present(grid[5], 4));

  acc_copyin(&v, sizeof v);
  acc_copyin(x + 0, 50 * sizeof *x);
  acc_attach((void **)&v.x);
  double *there;
  acc_memcpy_from_device(&there, acc_deviceptr(&v.x), sizeof there);
  printf("attached %d", there == acc_deviceptr(x) && acc_hostptr(there + 3) == x + 3);
  acc_detach((void **)&v.x);
  acc_memcpy_from_device(&there, acc_deviceptr(&v.x), sizeof there);
  printf(", detached %d\n", there == x);
  acc_delete(x, 50 * sizeof *x);
  acc_delete(&v, sizeof v);
}
