#include <stdio.h>

enum { GRAINS = 2000000, FIELDS = 16, X = 0, V = 1 };
static float dust[GRAINS][FIELDS]; //: -columns
static float dust[FIELDS][GRAINS]; //: columns

int main(void) {
  double sum = 0;
#pragma acc data create(zero: dust)
  {
    for (int step = 0; step < ROUNDS; step++) {
#pragma acc parallel loop
      for (int g = 0; g < GRAINS; g++) {
        dust[g][V] += g % 3; //: -columns
        dust[g][X] += dust[g][V]; //: -columns
        dust[V][g] += g % 3; //: columns
        dust[X][g] += dust[V][g]; //: columns
      }
    }
#pragma acc parallel loop reduction(+:sum)
    for (int g = 0; g < GRAINS; g++) sum += dust[g][X]; //: -columns
    for (int g = 0; g < GRAINS; g++) sum += dust[X][g]; //: columns
  }
  printf("mean position %.2f\n", sum / GRAINS);
}
