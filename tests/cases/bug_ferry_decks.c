// expect: race load 13
#include <stdio.h>
#define CARS 3000

int main(void) {
  int load[CARS], behind[CARS], pair[CARS];
  for (int c = 0; c < CARS; c++) behind[c] = (c + 1) % CARS;
#pragma acc parallel copyin(behind) create(load) copyout(pair)
  {
#pragma acc loop gang vector
    for (int c = 0; c < CARS; c++) load[c] = 900 + c % 400;
#pragma acc loop gang vector
    for (int c = 0; c < CARS; c++) pair[c] = load[behind[c]];
  }
  printf("first %d\n", pair[0]);
  return 0;
}
