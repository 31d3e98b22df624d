// expect: stale-host count Write `copyout(count)` in place of `delete`
#include <stdio.h>

int main(void) {
  int count[4] = {1, 2, 3, 4};
#pragma acc enter data create(zero: count)
#pragma acc update device(count[2:2])
#pragma acc exit data delete(count)
  printf("%d %d\n", count[0], count[3]);
}
