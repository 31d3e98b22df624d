#include <math.h>
#include <stdio.h>

#define N 1000000
static double sines[N], cosines[N], ones[N];

int main(void) {
#pragma acc data create(sines, cosines) copyout(ones)
  {
#pragma acc parallel loop async(1)
    for (int i = 0; i < N; i++) sines[i] = sin(i);
#pragma acc parallel loop async(2)
    for (int i = 0; i < N; i++) cosines[i] = cos(i);
#pragma acc parallel loop async(1) //: -solved
#pragma acc parallel loop async(1) wait(2) //: solved
    for (int i = 0; i < N; i++) ones[i] = sines[i] * sines[i] + cosines[i] * cosines[i];
#pragma acc wait
  }
  printf("%.6f %.6f\n", ones[1], ones[N - 1]);
}
