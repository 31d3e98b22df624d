// Each loop marks the iterations that it runs.
#include <stddef.h>
#include <stdio.h>

#define N 20
static int hit[N];

static void show(void) {
  for (int i = 0; i < N; i++) printf("%d", hit[i]), hit[i] = 0;
  printf("\n");
}

int main(void) {
  int n = N, i, j;
  unsigned stride = 3;
#pragma acc parallel loop
  for (int i = n - 1; i >= 0; i -= stride) hit[i]++;
  show();
#pragma acc parallel loop
  for (size_t i = N; i > 4; --i) hit[i - 1]++;
  show();
#pragma acc parallel loop
  for (i = 1; n > i; i = i + 4) hit[i]++;
  show();
#pragma acc parallel loop
  for (i = 2; i != 9; i = 1 + i) hit[i]++;
  show();
#pragma acc parallel loop
  for (int i = 0; i < n / 3.0; i++) hit[i]++;
  show();
#pragma acc parallel loop
  for (int i = 0; i <= 1e1; i++) hit[i]++;
  show();
#pragma acc parallel loop
  for (int i = 0; i + 2 < n; i++) hit[i]++;
  show();
#pragma acc parallel loop copy(hit)
  for (int *p = hit + 3; p < hit + 12; p += 2) ++*p;
  show();
#pragma acc parallel loop
  for (int first = 5, i = first, end = 8; i < end; i++) hit[i]++;
  show();
  i = 15;
#pragma acc parallel loop
  for (; i < n; i++) hit[i]++;
  show();
#pragma acc parallel loop
  for (i = 5; i < 2; i++) hit[i]++;
  show();
#pragma acc parallel loop
  for (i = 0; i < 2; i++) {
    int sum = 0;
#pragma acc loop seq private(j) reduction(+ : sum)
    for (j = 1; j * j < n; j *= 2) sum += j;
    hit[i] = sum;
  }
  show();
#pragma acc kernels
  {
#pragma acc loop gang
    for (int low = 0, high = n - 1; low < high; low += 2, high--) hit[low] = high % 10;
  }
  show();
}
