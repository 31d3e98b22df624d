// acc: parts/other.c
// Routines and `declare` data in another file, whose private names are its own.
#include <stdio.h>

struct Cell { int value; };
static int helper(int x) { return x + 1; }

#pragma acc routine seq
float halved(int x);
void set_scale(float value);

int main(void) {
  float out[4];
  set_scale(10);
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 4; i++) {
    struct Cell cell = {helper(i)};
    out[i] = halved(cell.value / 2 + 2);
  }
  printf("%g %g\n", out[0], out[2]);
}
