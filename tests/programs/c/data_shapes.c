// Sections of every shape, in every kind of variable.
#include <openacc.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int n; float *x; } Row;
struct Mesh { int count; Row *rows; double fixed[2][3]; };
typedef double Triple[3];

static double weights[4] = {1, 2, 3, 4};
static double *table;
static int bias;
#pragma acc declare copyin(weights) create(table, bias)

#pragma acc routine seq
static double weighed(int i) { return weights[i % 4] * table[i] + bias; }

static void globals(void) {
  double out[8];
  table = malloc(8 * sizeof *table);
  for (int i = 0; i < 8; i++) table[i] = i;
  bias = 100;
#pragma acc enter data copyin(table[0:8])
#pragma acc update device(bias)
  bias = -1;
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 8; i++) out[i] = weighed(i);
#pragma acc exit data delete(table[0:8])
  printf("globals %g %g\n", out[0], out[7]);
}

static void rows_of_pointers(int n) {
  int **m = malloc(n * sizeof *m), *fixed[3], *block = calloc(n * 5, sizeof *block);
  for (int i = 0; i < n; i++) m[i] = block + 5 * i;
  for (int i = 0; i < 3; i++) fixed[i] = calloc(4, sizeof(int));
#pragma acc data copy(m[1:n - 1][1:3], fixed[0:3][0:4])
  {
#pragma acc parallel loop collapse(2)
    for (int i = 1; i < n; i++)
      for (int j = 1; j < 4; j++) m[i][j] = 10 * i + j;
#pragma acc update self(m[2:1][1:3])
    printf("rows %d", m[2][1]);
#pragma acc kernels loop independent
    for (int i = 0; i < 3; i++) fixed[i][3] = m[i + 1][2];
  }
  printf(" %d %d %d %d\n", m[n - 1][3], m[n - 1][4], fixed[2][3], m[1] == block + 5);
}

static void deep_copy(void) {
  struct Mesh whole = {3, malloc(3 * sizeof(Row)), {{0}, {0, 0, 0.5}}}, *mesh = &whole;
#pragma acc enter data copyin(mesh[0:1])
  for (int r = 0; r < 3; r++) mesh->rows[r] = (Row){r * 2, calloc(r * 2 + 1, sizeof(float))};
#pragma acc enter data copyin(mesh->rows[0:mesh->count])
  for (int r = 0; r < 3; r++) {
#pragma acc enter data copyin(mesh->rows[r].x[0:mesh->rows[r].n])
  }
#pragma acc parallel loop gang present(mesh)
  for (int r = 0; r < mesh->count; r++) {
    Row *row = &mesh->rows[r];
#pragma acc loop vector
    for (int i = 0; i < row->n; i++) row->x[i] = r + i * mesh->fixed[1][2];
    if (r == 0) mesh->fixed[0][1] = 9;
  }
#pragma acc update self(whole.fixed[0:1][0:3])
  for (int r = 0; r < 3; r++) {
#pragma acc exit data copyout(mesh->rows[r].x[0:mesh->rows[r].n])
  }
#pragma acc exit data delete(mesh->rows[0:mesh->count])
#pragma acc exit data copyout(whole)
  printf("deep %g %g\n", mesh->rows[2].x[3], whole.fixed[0][1]);
}

static void scale(int n, int m, double grid[n][m], const Triple *by) {
#pragma acc declare copy(grid[:n][:m]) copyin(by[0:n])
#pragma acc parallel loop tile(2, *)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) grid[i][j] *= by[i][j % 3];
  if (n == 2) return;
  printf("not reached\n");
}

static void parts(void) {
  double grid[2][5] = {{1, 2, 3, 4, 5}, {6, 7, 8, 9, 10}};
  const Triple by[2] = {{1, 2, 3}, {4, 5, 6}};
  scale(2, 5, grid, by);
  int v[20] = {0}, *middle = v + 10, *none = NULL, used = 0;
#pragma acc data copy(v[5:10]) create(zero: grid[1:1][:]) no_create(none[0:4])
  {
#pragma acc parallel loop
    for (int i = -5; i < 5; i++) middle[i] = used ? none[i] : i + grid[1][2];
#pragma acc update self(v[18:2]) if_present
#pragma acc update self(v[7])
    printf("parts %g %d %d", grid[1][4], v[6], v[7]);
  }
  printf(" %d %d %d\n", v[5], v[14], acc_is_present(v + 5, 4));
}

int main(void) {
  globals();
  rows_of_pointers(4);
  deep_copy();
  parts();
}
