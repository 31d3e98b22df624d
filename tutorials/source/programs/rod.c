#include <stdio.h>

#define N 500000
static double t[N], heater[N], flow[N];

int main(void) {
  for (int i = 0; i < N; i++) heater[i] = i % 1000 < 10;

#pragma acc data copy(t) copyin(heater) create(flow) //: solved
  for (int step = 0; step < 40; step++) {
#pragma acc parallel loop
    for (int i = 0; i < N - 1; i++) flow[i] = 0.25 * (t[i + 1] - t[i]);
#pragma acc parallel loop
    for (int i = 1; i < N - 1; i++) t[i] += flow[i] - flow[i - 1] + heater[i];
  }

  printf("at a heater %.4f, beside it %.4f\n", t[1005], t[1015]);
}
