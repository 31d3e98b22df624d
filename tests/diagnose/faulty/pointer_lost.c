// expect: stale-host best Keep an index
#include <stdio.h>
int main(void) {
  int a[5] = {3, 9, 4, 1, 5}, *best = a;
#pragma acc serial copyin(a)
  {
    best = a;
    for (int i = 1; i < 5; i++)
      if (a[i] > *best) best = a + i;
  }
  printf("%d\n", *best);
}
