/* C from before 1999, which GCC refuses by default from version 14 on. */
#include <stdio.h>

void unused(names, without, types);

report(total) {
  printf("%d\n", total);
  return;
}

main() {
  int i, total = 0;
#pragma acc parallel loop reduction(+ : total)
  for (i = 1; i <= 100; i++) total += i;
  report(total);
  return 0;
}
