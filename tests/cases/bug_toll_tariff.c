// expect: stale-device tariff 11 with --check
#include <stdio.h>

double tariff[4] = {1, 2, 3, 4};

static void raise_for_lorries(void) { tariff[3] = 9; }

static double takings(int vehicles) {
  double sum = 0;
#pragma acc parallel loop reduction(+:sum) copyin(tariff)
  for (int v = 0; v < vehicles; v++) sum += tariff[v % 4];
  return sum;
}

int main(void) {
#pragma acc enter data copyin(tariff)
  printf("before %g\n", takings(800));
  raise_for_lorries();
  printf("after %g\n", takings(800));
  return 0;
}
