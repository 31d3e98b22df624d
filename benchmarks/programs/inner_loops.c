/* Five ways to reduce each row of a tall, a square and a wide matrix. */
#include <stdio.h>
#include <stdlib.h>
#include "clock.h"

#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { SIZE = 1 << 26, ROUNDS = 5 };

static void into_scalar(int n, int m, const double *a, double *y) {
#pragma acc parallel loop present(a, y)
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int j = 0; j < m; j++) sum += a[i*m+j];
    y[i] = sum;
  }
}

static void into_element(int n, int m, const double *a, double *y) {
#pragma acc parallel loop present(a, y)
  for (int i = 0; i < n; i++) {
    y[i] = 0;
    for (int j = 0; j < m; j++) y[i] += a[i*m+j];
  }
}

static void reduced_element(int n, int m, const double *a, double *y) {
#pragma acc parallel loop present(a, y)
  for (int i = 0; i < n; i++) {
    y[i] = 0;
#pragma acc loop reduction(+:y[i])
    for (int j = 0; j < m; j++) y[i] += a[i*m+j];
  }
}

static void maximum(int n, int m, const double *a, double *y) {
#pragma acc parallel loop present(a, y)
  for (int i = 0; i < n; i++) {
    double most = 0;
    for (int j = 0; j < m; j++) most = MAX(most, a[i*m+j]);
    y[i] = most;
  }
}

static void place_of_maximum(int n, int m, const double *a, double *y) {
#pragma acc parallel loop present(a, y)
  for (int i = 0; i < n; i++) {
    double most = 0;
    int place = 0;
    for (int j = 0; j < m; j++)
      if (a[i*m+j] > most) most = a[i*m+j], place = j;
    y[i] = place;
  }
}

static void run(const char *name, void reduce(int, int, const double *, double *), const double *a) {
  for (int n = 1 << 19; n >= 1 << 7; n >>= 6) {
    double *y = malloc(n * sizeof *y), seconds;
#pragma acc data copyout(y[0:n])
    {
      reduce(n, SIZE / n, a, y);
      double start = now();
      for (int round = 0; round < ROUNDS; round++) reduce(n, SIZE / n, a, y);
      seconds = (now() - start) / ROUNDS;
    }
    printf("%s_%d seconds %.6f check %.0f\n", name, n, seconds, y[1] + y[n - 1]);
    free(y);
  }
}

int main(void) {
  double *a = malloc(SIZE * sizeof *a);
  for (int k = 0; k < SIZE; k++) a[k] = k * 2654435761u >> 22;
#pragma acc data copyin(a[0:SIZE])
  {
    run("into_scalar", into_scalar, a);
    run("into_element", into_element, a);
    run("reduced_element", reduced_element, a);
    run("maximum", maximum, a);
    run("place_of_maximum", place_of_maximum, a);
  }
  free(a);
}
