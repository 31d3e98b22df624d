// The only `update` is on a path that exits.
// expect: stale-host a
#include <stdio.h>
#include <stdlib.h>
int main(int argc, char **argv) {
  int a[64] = {0};
#pragma acc data copy(a)
  {
#pragma acc parallel loop
    for (int i = 0; i < 64; i++) a[i] = i;
    if (argc > 5) {
#pragma acc update self(a)
      exit(1);
    }
    printf("%d\n", a[5]);
  }
}
