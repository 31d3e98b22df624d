#include <cublas_v2.h>
#include <stdio.h>

#define N 1000000
static double x[N];

int main(void) {
  cublasHandle_t blas;
  if (cublasCreate(&blas)) return 1;
  double norm;

#pragma acc data create(x)
  {
#pragma acc parallel loop
    for (int i = 0; i < N; i++) x[i] = 1.0 / (i + 1);

#pragma acc host_data use_device(x)
    if (cublasDnrm2(blas, N, x, 1, &norm)) norm = 0;
  }

  printf("6 * norm^2 = %.4f, which is pi^2\n", 6 * norm * norm);
  cublasDestroy(blas);
}
