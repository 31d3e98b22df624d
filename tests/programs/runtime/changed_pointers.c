// Under `kernels`, or where a clause names a bare pointer, the host sees where it points afterwards.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int n = 1000;
  double *a = calloc(n, sizeof *a), *b = calloc(n, sizeof *b), *row = 0, *p;
  a[500] = 1024;
#pragma acc kernels copy(a[0 : n], b[0 : n])
  for (int t = 0; t < 3; t++) {
    for (int i = 1; i < n - 1; i++) b[i] = (a[i - 1] + a[i + 1]) / 2;
    double *old = a;
    a = b;
    b = old;
  }
  printf("swapped %g %g\n", a[501], b[500]);

#pragma acc kernels copy(a[0 : n]) async
  for (int i = 0; i < 10; i++) {
    row = a + 100 * i;
    row[0] = i;
  }
#pragma acc wait
  row[1] = 7;
#pragma acc kernels copy(a[0 : n])
  for (p = a; p < a + n; p++) *p += 1;
  printf("last %g %g %d\n", a[900], a[901], (int)(p - a));

  int x;
  void *seen = 0, *mark = &x;
#pragma acc data copyout(seen)
#pragma acc kernels deviceptr(mark)
  { seen = mark; }
  double *largest = 0;
#pragma acc serial copyin(b[400 : 200]) copyout(largest)
  {
    largest = b + 400;
    for (int i = 400; i < 600; i++)
      if (b[i] > *largest) largest = b + i;
  }
  printf("named %d %d\n", seen == mark, (int)(largest - b));
}
