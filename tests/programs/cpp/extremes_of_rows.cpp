// `MAX` forgets what came before a NaN, also where lanes share its loop or it is run again.
#include <algorithm>
#include <cmath>
#include <cstdio>

#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
enum { ROWS = 6, M = 700 };
static double a[ROWS][M], b[ROWS][M], found[ROWS][3];
static int first[ROWS][M];

static void show(const char *title) {
  printf("%s:", title);
  for (auto &row : found)
    for (double &value : row) printf(" %g", std::isnan(value) ? NAN : value), value = 0;
  puts("");
}

int main() {
  for (int i = 0; i < ROWS; i++)
    for (int j = 0; j < M; j++) a[i][j] = (j * 37 + i) % 401 - j / 4;
  a[1][M - 9] = a[2][M - 1] = a[3][0] = a[5][1] = NAN, a[4][300] = INFINITY;

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double most = -1e9, least = 1e9;
    int above = 3;
    for (int j = 0; j < M; j++) {
      most = MAX(most, a[i][j]), least = MIN(least, a[i][j]);
      if (a[i][j] > 0) above++;
    }
    found[i][0] = most, found[i][1] = least, found[i][2] = above;
  }
  show("with a count");

  double most, twice;
  int j;
#pragma acc parallel loop private(most, twice, j)
  for (int i = 0; i < ROWS; i++) {
    most = NAN;
    for (j = 0; j < M; j++) twice = 2 * a[i][j], b[i][j] = twice, most = MAX(most, b[i][j]);
    found[i][0] = most, found[i][1] = twice, found[i][2] = j;
  }
  show("with stores");

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double most = -1e9;
    for (int j = 0; j < M; j++) b[i][j] += 1, most = MAX(most, b[i][j]);
    found[i][0] = most, found[i][1] = b[i][7];
  }
  show("in place");

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double most = -1e9;
    int count = 0, &same = count;
    for (int j = 0; j < M; j++) most = MAX(most, a[i][j]), same += 2;
    found[i][0] = most, found[i][1] = count;
  }
  show("by another name");

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double most = -1e9;
    int from = 0;
    for (int j = from; j < M; j++) most = MAX(most, a[i][j]), from += 1;
    found[i][0] = most, found[i][1] = from;
  }
  show("from a total");

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double most = -1e9;
    for (int j = first[i][0]; j < M; j++) most = MAX(most, a[i][j]), first[i][j] = M - 2;
    found[i][0] = most;
  }
  show("from an element");

#pragma acc parallel loop
  for (int i = 0; i < ROWS; i++) {
    double keeps = a[i][0], takes = a[i][0], both = 0;
    for (int j = 1; j < M; j++) keeps = std::max(keeps, a[i][j]);
    for (int j = 1; j < M; j++) takes = std::min(a[i][j], takes);
    for (int j = 1; j < M; j++) both = std::max(std::max(a[i][j], both), 5.0);
    found[i][0] = keeps, found[i][1] = takes, found[i][2] = both;
  }
  show("the library's");

  double total = 0;
  for (double &value : b[0]) value = -INFINITY;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < ROWS; i++) {
    double most = NAN;
    for (int j = 0; j < M; j++) most = MAX(most, b[i][j]), total += j;
    found[i][0] = most, found[i][1] = most < 0;
  }
  found[0][2] = total;
  show("with a grand total");

  double whole = -1e9;
  int count = 0, from = 0;
#pragma acc kernels
  for (int j = 0; j < M; j++) whole = MAX(whole, a[1][j]), count += 2;
  printf("%g %d\n", whole, count);
#pragma acc kernels
  for (int j = from; j < M; j++) from = j, whole = MAX(whole, a[5][from]);
  printf("%g %d\n", whole, from);
}
