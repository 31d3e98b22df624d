/* Members whose sizes only their allocations tell, one of them made through a function. */
#include <stdio.h>
#include <stdlib.h>
typedef struct { int rows, nnz; int *first, *col; double *val; } Matrix;
typedef struct { int n; double *coefs; } Vector;
static void *xmalloc(size_t bytes) {
  void *p = malloc(bytes);
  if (!p) exit(1);
  return p;
}
void make(Matrix *A, int n) {
  int nnz = 2 * n;
  A->rows = n;
  A->nnz = nnz;
  A->first = xmalloc((n + 1) * sizeof(int));
  A->col = xmalloc(nnz * sizeof(int));
  A->val = (double *)malloc(A->nnz * sizeof(double));
  for (int i = 0; i <= n; i++) A->first[i] = 2 * i;
  for (int k = 0; k < nnz; k++) A->col[k] = (k / 2 + k % 2 * 7) % n, A->val[k] = 0.5;
}
void fill(Vector *v, int n) {
  v->n = n;
  v->coefs = xmalloc(n * sizeof(double));
  for (int i = 0; i < n; i++) v->coefs[i] = i % 5;
}
void matvec(const Matrix *A, const Vector *x, Vector *y) {
  const int *first = A->first, *col = A->col;
  const double *val = A->val, *in = x->coefs;
  double *out = y->coefs;
  for (int i = 0; i < A->rows; i++) {
    double sum = 0;
    for (int j = first[i]; j < first[i + 1]; j++) sum += val[j] * in[col[j]];
    out[i] = sum;
  }
}
int main(void) {
  Matrix A;
  Vector x, y;
  make(&A, 2000);
  fill(&x, 2000);
  fill(&y, 2000);
  for (int t = 0; t < 20; t++) {
    matvec(&A, &x, &y);
    matvec(&A, &y, &x);
  }
  printf("%.6f\n", x.coefs[3]);
}
