// expect: stale-host next Run the loop of line 11 on the device
#include <stdio.h>
#define N 32
double now[N], next[N];
int main(void) {
  now[0] = 64;
#pragma acc data copy(now) create(next)
  for (int step = 0; step < 5; step++) {
#pragma acc parallel loop
    for (int i = 1; i < N - 1; i++) next[i] = (now[i - 1] + now[i + 1]) / 2;
    for (int i = 1; i < N - 1; i++) now[i] = next[i];
  }
  printf("%g\n", now[2]);
}
