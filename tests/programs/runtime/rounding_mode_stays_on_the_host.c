// Kernels round to nearest in every thread, during and after another mode on the host.
#include <fenv.h>
#include <stdio.h>

enum { N = 400000 };
static double thirds[N];

static int rounded_up(double three) {
  int count = 0;
#pragma acc parallel loop copyout(thirds)
  for (int i = 0; i < N; i++) thirds[i] = 1 / three;
  for (int i = 0; i < N; i++) count += thirds[i] != 0x1.5555555555555p-2;
  return count;
}

int main(void) {
  volatile double three = 3;
  fesetround(FE_UPWARD);
  int during = rounded_up(three), is_kept = fegetround() == FE_UPWARD;
  fesetround(FE_TONEAREST);
  printf("%d %d %d\n", during, is_kept, rounded_up(three));
}
