// Routines at each level, with `bind`, `nohost`, recursion and structs by value.
#include <openacc.h>
#include <stdio.h>
#define N 70

typedef struct { float x, y; } Point;
static const int primes[] = {2, 3, 5, 7};

static Point turned(Point p) { return (Point){-p.y, p.x}; }
#pragma acc routine seq
static int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

#pragma acc routine seq nohost
int on_device(int x) { return x + 1000; }
#pragma acc routine seq bind(on_device)
int either(int x) { return x; }

#pragma acc routine vector
static long row_sum(const int *row, int n) {
  long sum = 1;
#pragma acc loop vector reduction(+:sum)
  for (int j = 0; j < n; j++) sum += row[j] * primes[j % 4];
  return sum;
}

static void sums(int (*m)[N], long *out, int first, int count);
#pragma acc routine(sums) worker
static void sums(int (*m)[N], long *out, int first, int count) {
  if (count == 0) return;
#pragma acc loop worker
  for (int i = first; i < first + count; i++) out[i] = row_sum(m[i], N);
}

#pragma acc routine gang
static void fill(int (*m)[N]) {
#pragma acc loop gang
  for (int i = 0; i < N; i++) {
    int scratch[N], base = i * i;
#pragma acc loop worker vector
    for (int j = 0; j < N; j++) scratch[j] = base + j;
#pragma acc loop vector
    for (int j = 0; j < N; j++) m[i][j] = scratch[N - 1 - j];
  }
}

int main(void) {
  int m[N][N], small[3];
  long out[N], total = 0;
#pragma acc data create(m) copyout(out)
  {
#pragma acc parallel num_gangs(5) num_workers(2) vector_length(32)
    fill(m);
#pragma acc parallel loop gang num_workers(3) vector_length(64)
    for (int g = 0; g < 8; g++) sums(m, out, g * 10, g < 7 ? 10 : 0);
  }
  for (int i = 0; i < N; i++) total += out[i] * (i + 1);
  Point p = {1, 2};
#pragma acc serial copy(p) copyout(small)
  {
    p = turned(turned(p));
    small[0] = fibonacci(10);
    small[1] = either(1);
    small[2] = acc_on_device(acc_device_not_host) + 2 * acc_on_device(acc_device_host);
  }
  printf("%ld %g %g %d\n", total, p.x, p.y, small[0]);
  printf("%d %d %d\n", small[1], either(1), small[2]);
}
