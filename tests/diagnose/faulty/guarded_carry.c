// As cond_carry.c, but the read has a condition too, so only a run can tell.
// expect: race last
#include <stdio.h>
int main(void) {
  static int mark[1000], owner[1000];
  int last = 0;
  mark[5] = 3;
#pragma acc parallel loop
  for (int i = 0; i < 1000; i++) {
    if (mark[i]) last = mark[i];
    if (i % 2) owner[i] = last;
  }
  printf("%d\n", owner[999]);
}
