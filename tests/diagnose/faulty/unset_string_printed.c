// expect: uninitialized-device names
#include <stdio.h>
int main(void) {
  char names[2][8] = {"one", "two"};
#pragma acc serial create(names)
  for (int i = 0; i < 2; i++) printf("%.3s\n", names[i]);
}
