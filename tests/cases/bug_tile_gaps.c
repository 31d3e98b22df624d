// expect: uninitialized-device glaze 12 with --check
#include <stdio.h>
#define TILES 640

int main(void) {
  float glaze[TILES], used = 0;
#pragma acc data create(glaze)
  {
#pragma acc parallel loop
    for (int t = 0; t < TILES; t++) if (t * t % 641 != 100) glaze[t] = 0.25f;
#pragma acc parallel loop reduction(+:used)
    for (int t = 0; t < TILES; t++) used += glaze[t];
  }
  printf("used %g\n", used);
  return 0;
}
