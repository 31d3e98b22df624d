// Rows of a small triangle, whose stride is known only at run time, do not meet.
#include <stdio.h>

void spread(int *a, int stride) {
#pragma acc parallel copy(a[0:80])
#pragma acc loop seq
  for (int i = 0; i < 8; i++) {
#pragma acc loop vector
    for (int j = 1; j < i; j++) a[2 * i * stride + j] = a[i * stride + j] + 1;
  }
}

int main(void) {
  int a[80], sum = 0;
  for (int i = 0; i < 80; i++) a[i] = i;
  spread(a, 5);
  for (int i = 0; i < 80; i++) sum += a[i] * (i % 7);
  printf("%d\n", sum);
}
