// A table with a row for each trip of the outer loop, whose subscripts come from a clamped window.
#include <stdio.h>
#include <stdlib.h>

int main(void) {
  int rows = 48, width = 500, n = 102400, length = rows * width;
  int *signal = malloc((n + 1) * sizeof *signal), *votes = calloc(length, sizeof *votes);
  for (int p = 0; p <= n; p++) signal[p] = p < n ? p * 2654435761u >> 26 : 200;
#pragma acc parallel loop collapse(2) copyin(signal[0:n+1]) copy(votes[0:length])
  for (int row = 0; row < rows; row++)
    for (int p = 0; p < n; p++) {
      int sum = row;
      for (int k = -1; k <= 1; k++)
        if (p + k >= 0 && p + k < n) sum += signal[p + k];
#pragma acc atomic update
      votes[row * width + sum]++;
    }
  long check = 0;
  for (int at = 0; at < length; at++) check += (long)votes[at] * (at % width);
  printf("%ld\n", check);
}
