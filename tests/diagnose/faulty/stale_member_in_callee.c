// expect: stale-host v->x update self(w->x[0:w->n])
#include <stdio.h>
#include <stdlib.h>
typedef struct { int n; double *x; } Vector;
void make(Vector *v, int n) {
  v->n = n;
  v->x = calloc(n, sizeof(double));
#pragma acc enter data copyin(v[0:1], v->x[0:n])
}
void fill(Vector *v) {
#pragma acc parallel loop present(v[0:1])
  for (int i = 0; i < v->n; i++) v->x[i] = i;
}
double total(Vector *w) {
  double sum = 0;
  for (int i = 0; i < w->n; i++) sum += w->x[i];
  return sum;
}
int main(void) {
  Vector v;
  make(&v, 100);
  fill(&v);
  printf("%g\n", total(&v));
}
