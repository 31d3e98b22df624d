// expect: unknown-size table Put `prices[0:kinds]` on the device for line 15
#include <stdio.h>
#include <stdlib.h>

static int total(const int *table, int n) {
  int sum = 0;
#pragma acc parallel loop reduction(+:sum)
  for (int i = 0; i < n; i++) sum += table[table[i]];
  return sum;
}

int main(void) {
  int kinds = 9, *prices = malloc(kinds * sizeof *prices);
  for (int i = 0; i < kinds; i++) prices[i] = kinds - 1 - i;
  int sum = total(prices, 4);
  printf("%d\n", sum);
}
