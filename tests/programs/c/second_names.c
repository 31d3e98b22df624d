// Memory that a `kernels` region reaches by two names: the loops must keep their order.
#include <stdio.h>
#include <stdlib.h>

enum { N = 100000 };
int limit = 1000;

static void derived_inside(double *restrict a, int n) {
#pragma acc kernels copy(a[0:n+1])
  {
    double *b = a + 1;
    for (int i = 0; i < n; i++) b[i] = a[i] + 1;
  }
}

static void derived_before(double *restrict a, int n) {
  double *b = a + 1;
#pragma acc kernels copy(a[0:n+1])
  for (int i = 0; i < n; i++) b[i] = a[i] + 2;
}

static void aim(double **pointer, double *at) { *pointer = at; }

static void derived_by_a_call(double *restrict a, double *b, int n) {
  aim(&b, a + 1);
#pragma acc kernels copy(a[0:n+1])
  for (int i = 0; i < n; i++) b[i] = a[i] + 3;
}

static int count_down(int *left) {
  int trips = 0;
#pragma acc kernels copy(limit)
  for (int i = 0; i < limit; i++) {
    *left -= 1;
    trips++;
  }
  return trips;
}

int main(void) {
  double *a = calloc(N + 1, sizeof *a);
  derived_inside(a, N);
  printf("%g\n", a[N]);
  derived_before(a, N);
  printf("%g\n", a[N]);
  derived_by_a_call(a, NULL, N);
  printf("%g\n", a[N]);

  double s = 1, *p = &s;
#pragma acc kernels copy(s, a[0:1000])
  for (int i = 0; i < 1000; i++) {
    a[i] = s;
    *p += 1;
  }
  printf("%g %g\n", s, a[999]);

#pragma acc kernels copy(s, a[0:1000])
  for (int i = 0; i < 1000; i++) {
    s += 1;
    a[i] = *p;
  }
  printf("%g %g\n", s, a[499]);
  printf("%d\n", count_down(&limit));

  unsigned back = 1000;
#pragma acc kernels copy(a[0:1001])
  for (unsigned i = 1; i <= back; i++) a[i] = a[i + 4294967295u] + 2;
  printf("%g\n", a[1000]);
  free(a);
}
