// Queues that touch different columns or members of one array do not clash.
#include <stdio.h>

static double a[100][100], b[300];
static struct { double x, y; } points[100];

static void guarded_halves(double *c, int n) {
#pragma acc parallel loop async(1)
  for (int i = 0; i < n; i++)
    if (i < 50) c[i] += 1;
#pragma acc parallel loop async(2)
  for (int i = 0; i < n; i++)
    if (i >= 50) c[i] += 2;
#pragma acc wait
}

int main(void) {
#pragma acc data copy(a, b, points)
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < 100; i++) a[i][0] = points[i].x = 1;
#pragma acc parallel loop async(2)
    for (int i = 0; i < 100; i++) a[i][99] = points[i].y = 2;
#pragma acc parallel loop collapse(2) async(3)
    for (int i = 1; i < 99; i++)
      for (int j = 1; j < 99; j++) a[i][j] = 3;
#pragma acc parallel loop async(1)
    for (int i = 0; i < 99; i++) b[3 * i + 1] = b[3 * i] + b[3 * i + 3] + 4;
#pragma acc parallel loop async(2)
    for (int i = 0; i < 99; i++) b[3 * i + 2] = b[3 * i] + b[3 * i + 3] + 5;
#pragma acc wait
    guarded_halves(b, 300);
  }
  printf("%g %g %g\n", a[5][0] + a[5][99] + a[5][5], points[7].x + points[7].y, b[4] + b[5]);
}
