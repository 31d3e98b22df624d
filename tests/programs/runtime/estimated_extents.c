// With no data clause, a pointer's section comes from its subscripts. Under a guard, a modulus or
// a step that is known only at run time that is an over-estimate, which must harm no neighbour.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

static int wanted[100000];

static void flat_stencil(int nx, int ny) {
  int n = nx * ny;
  double *a = malloc(n * sizeof *a), *b = calloc(n, sizeof *b), sum = 0;
  for (int i = 0; i < n; i++) a[i] = 1;
#pragma acc parallel loop
  for (int k = 0; k < n; k++) {
    int i = k / nx;
    if (i > 0 && i < ny - 1) b[k] = a[k - nx] + a[k + nx];
  }
  for (int i = 0; i < n; i++) sum += b[i];
  printf("stencil %g\n", sum);
  free(a), free(b);
}

static void blur(const float *in, float *out, int w, int h) {
#pragma acc parallel loop collapse(2)
  for (int y = 0; y < h; y++)
    for (int x = 0; x < w; x++) {
      float s = 0;
      for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
          int yy = y + dy, xx = x + dx;
          if (yy < 0 || yy >= h || xx < 0 || xx >= w) continue;
          s += in[yy * w + xx];
        }
      out[y * w + x] = s;
    }
}

// Only the first ten are wanted, and `c` may be no longer than that.
static long bump(double *c, int n) {
  long count = 0;
#pragma acc parallel loop reduction(+ : count)
  for (int i = 0; i < n; i++)
    if (wanted[i]) c[i] += 1, count++;
  return count;
}

static void short_arrays(void) {
  double local[10] = {0}, *heap = calloc(10, sizeof *heap), *next = calloc(1000, sizeof *next);
  char *pages = mmap(0, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double *last = (double *)(pages + 4096) - 10;
  mprotect(pages + 4096, 4096, PROT_NONE);
  long count = bump(local, 100000) + bump(heap, 100000) + bump(last, 100000);
#pragma acc data copy(next[0 : 1000])
  count += bump(heap, 1000);
#pragma acc parallel loop
  for (int i = 0; i < 1000; i++)
    if (wanted[i]) heap[i] += 1;
    else next[i] = 3;
  printf("short %ld %g %g %g %g\n", count, local[9], heap[9], last[9], next[500]);
}

static void neighbour_changes_meanwhile(void) {
  static struct {
    double small[10];
    long count;
    double rest[1000];
  } g;
  double *c = g.small;
#pragma acc parallel loop async
  for (int i = 0; i < 1000; i++)
    if (wanted[i]) c[i] += 1;
  g.count = 5;
#pragma acc wait
  printf("meanwhile %g %ld\n", c[3], g.count);
}

static void tree_reduction(void) {
  enum { N = 1024 };
  static double a[N];
  double *b = malloc(sizeof a);
  for (int i = 0; i < N; i++) a[i] = b[i] = i;
#pragma acc data copy(a)
  for (int s = 1; s < N; s *= 2) {
#pragma acc parallel loop
    for (int i = 0; i < N; i += 2 * s) a[i] += a[i + s], b[i] += b[i + s];
  }
  printf("tree %g %g\n", a[0], b[0]);
}

static void ragged_rows(int n) {
  int **rows = malloc(n * sizeof *rows);
  for (int i = 0; i < n; i++) rows[i] = calloc(i + 1, sizeof **rows);
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) rows[i][j] = i + j;
#pragma acc parallel loop
  for (int i = 0; i < 50 * n; i++)
    if (wanted[i]) rows[i][0] += 100;
  printf("rows %d %d %d\n", rows[0][0], rows[9][0], rows[n - 1][n - 1]);
}

// The host's `n` is no guide to what the kernel touches.
static void bound_differs_on_the_device(void) {
  int n = 4;
  double a[4];
#pragma acc data copyin(n) copyout(a)
  {
    n = 400;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) a[i] = i;  // acc-ignore: stale-device
  }
  printf("bound %g\n", a[3]);
}

int main(void) {
  for (int i = 0; i < 10; i++) wanted[i] = 1;
  flat_stencil(16, 16);
  flat_stencil(300, 200);
  int w = 64;
  float *a = malloc(w * w * sizeof *a), *b = calloc(w * w, sizeof *b);
  for (int i = 0; i < w * w; i++) a[i] = 1;
  blur(a, b, w, w);
  blur(b, a, w, w);
  printf("blur %g %g %g\n", b[0], b[w + 1], a[0]);
  short_arrays();
  neighbour_changes_meanwhile();
  tree_reduction();
  ragged_rows(20);
  bound_differs_on_the_device();
}
