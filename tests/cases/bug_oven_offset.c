// expect: uninitialized-device offset 9
#include <stdio.h>

int main(void) {
  int heat[300], offset = 15;
  for (int k = 0; k < 300; k++) heat[k] = 180 + k % 20;
#pragma acc parallel loop copy(heat) private(offset)
  for (int k = 0; k < 300; k++)
    heat[k] += offset;
  printf("first %d\n", heat[0]);
  return 0;
}
