/* How often a short pattern occurs in a long text of four letters. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "clock.h"

int main(void) {
  int n = 64000000, found = 0;
  char *text = malloc(n), pattern[] = "GATTACA";
  int length = strlen(pattern);
  unsigned state = 1;
  for (int i = 0; i < n; i++) text[i] = "ACGT"[(state = state * 1664525 + 1013904223) >> 30];
  double start = 0, stop;
#pragma acc data copyin(text[0:n], pattern)
  {
    for (int round = 0; round <= 30; round++) {
      if (round == 1) start = now();
      found = 0;
#pragma acc parallel loop reduction(+:found)
      for (int i = 0; i <= n - length; i++) {
        int k = 0;
        while (k < length && text[i + k] == pattern[k]) k++;
        if (k == length) found++;
      }
    }
    stop = now();
  }
  printf("motif seconds %.6f check %d\n", stop - start, found);
}
