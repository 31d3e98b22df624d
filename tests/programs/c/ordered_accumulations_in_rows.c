// A parallel loop's promise says nothing of the order within one of its iterations.
#include <math.h>
#include <stdio.h>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { ROWS = 4, M = 200 };
static int length[ROWS] = {0, M, 77, M}, whole[ROWS][M], table[2] = {0, 1};
static double real[ROWS][M], found[ROWS];

static void show(void) {
  for (int i = 0; i < ROWS; i++) printf(" %g", isnan(found[i]) ? NAN : found[i]);
  puts("");
}

int main(void) {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < M; j++) whole[i][j] = j % 7, real[i][j] = i == 3 ? NAN : M - j;
  whole[1][150] = 200, real[1][190] = NAN;

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    int all = 5;
    for (int j = 0; j < length[i]; j++) all = all && whole[i][j] >= 0;
    found[i] = all;
  }
  show();

  signed char narrow;
#pragma acc kernels loop independent
  for (int i = 0; i < ROWS; i++) {
    narrow = 0;
    for (int j = 0; j < M; j++)
      if (whole[i][j] > narrow && j < 151) narrow = whole[i][j];
    found[i] = narrow;
  }
  show();

#pragma acc parallel loop private(narrow)
  for (int i = 0; i < ROWS; i++) {
    narrow = 0;
    for (int j = 0; j < 151; j++)
      if (whole[i][j] > narrow) narrow = whole[i][j];
    found[i] = narrow;
  }
  show();

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double most = 0;
    for (int j = 0; j < length[i]; j++) most = MAX(most, real[i][j]);
    found[i] = most;
  }
  show();

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double least = NAN;
    for (int j = 0; j < length[i]; j++) least = fmin(least, real[i][j]);
    found[i] = least;
  }
  show();

  double none = NAN;
#pragma acc kernels
  for (int j = 0; j < M; j++) none = fmax(none, real[3][j]);
  printf("%d\n", isnan(none) != 0);

  // Behind the first 0 of a row lie subscripts that must not be used.
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < M; j++) whole[i][j] = j < 70 * i ? 1 : j == 70 * i ? 0 : 2000000000;
#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    int ok = 1;
    for (int j = 0; j < M; j++) ok = ok && table[whole[i][j]];
    found[i] = ok;
  }
  show();
}
