#include <stdio.h>

int main(void) {
  long all_steps = 0;
  int longest = 0;

#pragma acc parallel loop copy(all_steps, longest) //: -solved
#pragma acc parallel loop reduction(+:all_steps) reduction(max:longest) //: solved
  for (int start = 1; start <= 300000; start++) {
    int steps = 0;
    for (long n = start; n != 1; steps++) n = n % 2 ? 3 * n + 1 : n / 2;
    all_steps += steps;
    if (steps > longest) longest = steps;
  }

  printf("steps: %ld, longest: %d\n", all_steps, longest);
}
