// Loops are joined only where each is promised or proved, and joining keeps their meaning.
#include <stdio.h>

enum { N = 20000 };
static int a[3][N];

static void normalise(int rows, int n, const int *in, int *out) {
#pragma acc parallel loop present(in[:rows * n], out[:rows * n])
  for (int i = 0; i < rows; i++) {
    int first = in[i * n];
#pragma acc loop
    for (int j = 0; j < n; j++) out[i * n + j] -= first;
  }
}

int main(int argc, char **argv) {
  int none = argc - 1;
#pragma acc kernels loop collapse(2)
  for (int i = 0; i < 3; i++)
    for (int j = 1; j < N; j++) a[i][j] = a[i][j - 1] + 1;
  printf("collapse: %d\n", a[1][N - 1]);

#pragma acc parallel loop auto tile(8, 2)
  for (int i = 0; i < 3; i++)
    for (int j = 1; j < N; j++) a[i][j] = a[i][j - 1] + 2;
  printf("tile: %d\n", a[1][N - 1]);

  long sum = 0;
#pragma acc kernels loop collapse(2) reduction(+ : sum)
  for (int i = 1; i < 3; i++)
    for (int j = 0; j < N; j++) sum += a[i][j] = a[i - 1][j] + 1;
  printf("dependent outer loop: %ld\n", sum);

  int *flat = &a[0][0];
#pragma acc data copy(flat[:3 * N])
  normalise(3, N, flat, flat);
  printf("in place: %d %d\n", a[2][1], a[2][N - 1]);

#pragma acc parallel loop
  for (int i = 0; i < none; i++) {
    int width = N / none;
    for (int j = 0; j < width; j++) a[i][j] = 0;
  }
  printf("empty: %d\n", a[0][1]);
}
