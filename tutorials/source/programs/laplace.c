#include <math.h>
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  const int n = 256, sweeps = 600;
  double *restrict t = calloc(n * n, sizeof *t);
  double *restrict next = calloc(n * n, sizeof *next);
  for (int i = 0; i < n; i++) t[i] = 100;  // the hot edge

  double change = 0;
#pragma acc data copy(t[0:n*n]) create(next[0:n*n]) //: data
  for (int sweep = 1; sweep <= sweeps; sweep++) {
    change = 0;
#pragma acc parallel loop collapse(2) reduction(max:change) //: parallel
#pragma acc parallel loop collapse(2) reduction(max:change) copy(t[0:n*n], next[0:n*n]) //: clauses
#pragma acc kernels //: kernels
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++) {
        next[j*n + i] = (t[j*n + i-1] + t[j*n + i+1] + t[(j-1)*n + i] + t[(j+1)*n + i]) / 4;
        double step = fabs(next[j*n + i] - t[j*n + i]);
        if (step > change) change = step;
      }
#pragma acc parallel loop collapse(2) //: parallel
#pragma acc parallel loop collapse(2) copy(t[0:n*n], next[0:n*n]) //: clauses
#pragma acc kernels //: kernels
    for (int j = 1; j < n - 1; j++)
      for (int i = 1; i < n - 1; i++) t[j*n + i] = next[j*n + i];
//: probe
    if (sweep % 200 == 0) { //: probe
#pragma acc update self(t[5*n + n/2 : 1]) //: update
      printf("sweep %d: the probe reads %7.4f\n", sweep, t[5*n + n/2]); //: probe
    } //: probe
  }

  printf("last change %.6f, probe %.4f\n", change, t[5*n + n/2]);
  free(t);
  free(next);
}
