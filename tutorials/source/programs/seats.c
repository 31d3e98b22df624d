#include <stdio.h>

#define N 200000
static int seat[N], occupant[N];

int main(void) {
  for (long i = 0; i < N; i++) seat[i] = i * 7919 % N;  // no seat comes up twice
  seat[150000] = seat[42];  // a double booking //: clash

#pragma acc kernels copyin(seat) copy(occupant)
#pragma acc loop independent //: independent
  for (int i = 0; i < N; i++) occupant[seat[i]] = i;

  printf("seat 1 holds guest %d\n", occupant[1]);
}
