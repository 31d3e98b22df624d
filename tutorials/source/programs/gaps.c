#include <stdio.h>

#define N 1000000
static long a[N]; //: -solved
static long a[N], old[N]; //: solved

int main(void) {
  for (long i = 0; i < N; i++) a[i] = i * i;

#pragma acc data copy(a) //: -solved
#pragma acc data copy(a) create(old) //: solved
  {
#pragma acc parallel loop //: solved
    for (int i = 0; i < N; i++) old[i] = a[i]; //: solved
#pragma acc parallel loop
    for (int i = 0; i < N - 1; i++) a[i] = a[i + 1] - a[i]; //: -solved
    for (int i = 0; i < N - 1; i++) a[i] = old[i + 1] - old[i]; //: solved
  }

  int wrong = 0;
  for (int i = 0; i < N - 1; i++) wrong += a[i] != 2 * i + 1;
  printf("%d gaps are wrong\n", wrong);
}
