// Independent iterations, each of which reaches one element by two ways. Its own order must hold.
#include <complex.h>
#include <stdio.h>
#define N 1200003

typedef struct { int x, y, z, w; } Point;
typedef struct { int v[4]; } Quad;
static int numbers[4 * N], places[N];
static Point points[N];
static float complex waves[N], echoes[N];

static void store_then_load(int n, int *to, const int *from) {
#pragma acc parallel loop present(to[0:2*n], from[0:2*n])
  for (int i = 0; i < n; i++) {
    to[2 * i] = from[2 * i] + 1;
    to[2 * i + 1] = from[2 * i];
  }
}

static void load_then_store(int n, int *to, const int *from) {
#pragma acc parallel loop present(to[0:4*n], from[0:4*n])
  for (int i = 0; i < n; i++) {
    int first = from[4 * i];
    to[4 * i] = 7, to[4 * i + 1] = 8;
    int second = from[4 * i + 1];
    to[4 * i + 2] = first, to[4 * i + 3] = second;
  }
}

static void two_stores(int n, int *one, int *other) {
#pragma acc parallel loop present(one[0:2*n], other[0:2*n])
  for (int i = 0; i < n; i++) {
    one[2 * i] = i;
    other[2 * i] = 3, other[2 * i + 1] = 4;
    one[2 * i + 1] = -i;
  }
}

static void at_a_distance_of(int shift, int n, int *a) {
#pragma acc parallel loop present(a[0:2*n])
  for (int i = 0; i < n; i++) {
    a[2 * i] = i % 11;
    a[2 * i + 1] = a[2 * i + shift] + 1;
  }
}

static void through_a_table(int n, int *a, const int *place) {
#pragma acc parallel loop present(a[0:2*n], place[0:n])
  for (int i = 0; i < n; i++) {
    a[2 * i] = i % 13;
    a[2 * i + 1] = a[place[i]] + 2;
  }
}

static void members(int n, Point *to, const Point *from) {
#pragma acc parallel loop present(to[0:n], from[0:n])
  for (int i = 0; i < n; i++) {
    to[i].x = from[i].w + i % 5;
    to[i].y = from[i].x + from[i].y;
    to[i].z = from[i].y + from[i].z;
    to[i].w = from[i].z + 1;
  }
}

static void rows(int n, Quad *to, const Quad *from) {
#pragma acc parallel loop present(to[0:n], from[0:n])
  for (int i = 0; i < n; i++) {
    to[i].v[1] = from[i].v[0] + from[i].v[3];
    to[i].v[2] = from[i].v[1] + from[i].v[2];
  }
}

static void parts(int n, float complex *to, const float *from, float complex *echo) {
#pragma acc parallel loop present(to[0:n], from[0:2*n], echo[0:n])
  for (int i = 0; i < n; i++) {
    float before = from[2 * i];
    to[i] = CMPLXF(i % 7, i % 3);
    echo[i] = CMPLXF(before, from[2 * i + 1]);
  }
}

#pragma acc routine vector
static void in_a_routine(int n, int *to, const int *from) {
#pragma acc loop vector
  for (int i = 0; i < n; i++) {
    to[2 * i] = from[2 * i] + 5;
    to[2 * i + 1] = from[2 * i];
  }
}

static void show(const char *name, int *values) {
#pragma acc update self(values[0:4*N])
  long sum = 0;
  for (int i = 0; i < 4 * N; i++) sum += (long)values[i] * (1 + i % 7);
  printf("%s %ld\n", name, sum);
}

int main(void) {
  for (int i = 0; i < N; i++) places[i] = 2 * i;
#pragma acc data copyin(numbers, places, points, waves) copyout(echoes)
  {
    store_then_load(N, numbers, numbers), show("store, then load", numbers);
    load_then_store(N, numbers, numbers), show("load, then store", numbers);
    two_stores(N, numbers, numbers), show("two stores", numbers);
    at_a_distance_of(0, N, numbers), show("distance", numbers);
    through_a_table(N, numbers, places), show("table", numbers);
    rows(N, (Quad *)numbers, (Quad *)numbers), show("rows", numbers);
#pragma acc parallel loop gang
    for (int row = 0; row < 1000; row++) in_a_routine(500, numbers + 1000 * row, numbers + 1000 * row);
    show("routine", numbers);
    members(N, points, points), show("members", &points[0].x);
    parts(N, waves, (float *)waves, echoes);
  }
  double sum = 0;
  for (int i = 0; i < N; i++) sum += crealf(echoes[i]) + 2 * cimagf(echoes[i]);
  printf("parts %.0f\n", sum);
}
