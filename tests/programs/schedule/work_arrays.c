/* Each thread's own arrays, with lengths that are known only at run time, and long reductions. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { short low; double high; } Pair;

#pragma acc routine seq
static int total(const int *values, int n) {
  int sum = 0;
  for (int k = 0; k < n; k++) sum += values[k] * (k + 1);
  return sum;
}

static void columns(int n, int levels) {
  int *out = malloc(n * sizeof *out), *part = malloc((levels + 3) * sizeof *part);
  long all = 0;
#pragma acc parallel loop gang vector private(part[3:levels]) copyout(out[0:n])
  for (int i = 0; i < n; i++) {
    int passed[levels], table[levels][3];
    char marks[levels];
    Pair pairs[levels];
    for (int k = 0; k < levels; k++) {
      part[k + 3] = (k ? part[k + 2] : i) % 101 + k, passed[k] = i % 7 + k, marks[k] = (i + k) % 5;
      pairs[k] = (Pair){k, i % 11};
      for (int d = 0; d < 3; d++) table[k][d] = i % 13 + k * d;
    }
    out[i] = total(passed, levels);
    for (int k = 0; k < levels; k++)
      out[i] += part[3 + (k + i) % levels] * marks[k] + table[k][i % 3] + pairs[k].low * pairs[k].high;
  }
  for (int i = 0; i < n; i++) all += (long)out[i] * (i % 89);
  printf("%ld\n", all);
  free(out), free(part);
}

static void bins(int n, int count) {
  long *sums = calloc(count + 2, sizeof *sums), check = 0;
  double halves[100] = {1};
  int largest[40] = {0}, few[5] = {0}, walked[50] = {0}, *keys = malloc(n * sizeof *keys);
  for (int i = 0; i < n; i++) keys[i] = i * 2654435761u >> 12;
#pragma acc parallel loop copyin(keys[0:n]) reduction(+:sums[2:count], halves) reduction(max:largest)
  for (int i = 0; i < n; i++) {
    sums[2 + keys[i] % count] += 5000000000L;
    if (i % 3) halves[keys[i] % 100] = halves[keys[i] % 100] - 0.5;
    if (keys[i] > largest[i % 40]) largest[i % 40] = keys[i];
  }
#pragma acc parallel loop copyin(keys[0:n]) reduction(+:few)
  for (int i = 0; i < n; i++) few[keys[i] % 5] = few[keys[i] % 5] + i % 4;
#pragma acc parallel loop copyin(keys[0:n]) reduction(+:check)
  for (int i = 0; i < n; i++) {
    long more = check + keys[i];
    check = more;
  }
#pragma acc parallel loop copyin(keys[0:n]) reduction(+:few)
  for (int i = 0; i < n; i++) {
    int *own = few;
    own[keys[i] % 5] += 1;
  }
#pragma acc parallel loop gang vector reduction(+:walked)
  for (int i = 0; i < 333; i++)
    for (int k = 0; k < 50; k++) walked[k] += i % (k + 1);
  for (int k = 0; k < count + 2; k++) check += sums[k] / 1000 * (k % 7);
  for (int k = 0; k < 100; k++) check += (long)(2 * halves[k]) * k + largest[k % 40] + few[k % 5] + walked[k % 50];
  printf("%ld\n", check);
  free(sums), free(keys);
}

int main(void) {
  columns(5, 1), columns(1001, 13), columns(300007, 3);
  bins(77, 3), bins(600011, 301), bins(20011, 5003);
}
