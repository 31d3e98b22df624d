#include <math.h>
#include <stdio.h>

enum { COLOURS = 3, PIXELS = 1000000 };
static double plane[COLOURS][PIXELS];

int main(void) {
#pragma acc parallel loop gang num_gangs(1) copyout(plane) //: -solved
#pragma acc parallel loop gang vector collapse(2) copyout(plane) //: solved
  for (int c = 0; c < COLOURS; c++)
#pragma acc loop vector //: -solved
    for (int p = 0; p < PIXELS; p++) plane[c][p] = pow((p + 1.0) / PIXELS, 1 / (2.0 + c));

  printf("%.4f %.4f\n", plane[0][249999], plane[2][62499]);
}
