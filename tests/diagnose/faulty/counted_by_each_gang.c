// A single gang would silence the race, and count one in place of seven.
// expect: race gangs reduction(+:gangs)
#include <stdio.h>

int main(void) {
  int gangs = 0;
#pragma acc parallel num_gangs(7) copy(gangs)
  gangs++;
  printf("%d\n", gangs);
}
