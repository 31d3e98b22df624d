#include <stdio.h>

#define N 4096
static double x[N];

int main(void) {
  for (int i = 0; i < N; i++) x[i] = (i + 1.0) / (N + 1);

#pragma acc data copyin(x)
  {
    for (int year = 0; year < 10000; year++) {
#pragma acc parallel loop //: -async
#pragma acc parallel loop async //: async
      for (int i = 0; i < N; i++) x[i] = 2.5 * x[i] * (1 - x[i]);
    }
#pragma acc update self(x) //: -async
#pragma acc update self(x) async //: async
#pragma acc wait //: wait
    printf("the population settles at %.4f\n", x[100]);
#pragma acc wait //: late
  }
}
