// Spreads up to 64 rumours at once through a sparse graph, a bit for each, and counts who newly hears them.
#include <stdio.h>
#include <stdlib.h>
#include "../clock.h"

typedef unsigned long long Bits;

int main(void) {
  int n = 4000000, rounds = 50;
  int *first = malloc((n + 1) * sizeof *first);
  first[0] = 0;
  for (int v = 0; v < n; v++) first[v + 1] = first[v] + (v % 97 ? 4 + (v * 2654435761u >> 28) : 120);
  int edges = first[n], *neighbour = malloc(edges * sizeof *neighbour);
  unsigned seed = 1;
  for (int v = 0; v < n; v++)
    for (int e = first[v]; e < first[v + 1]; e++) {
      seed = seed * 1664525 + 1013904223;
      neighbour[e] = (v + n + (int)(seed >> 20) - 2048) % n;
    }
  Bits *heard = calloc(n, sizeof *heard), *next = calloc(n, sizeof *next);
  for (int r = 0; r < 64; r++) heard[n / 64 * r] = 1ull << r;
  long long check = 0;
  double start = 0;
#pragma acc enter data copyin(first[0:n + 1], neighbour[0:edges], heard[0:n]) create(next[0:n])
  for (int round = 0; round <= rounds; round++) {
    if (round == 1) start = now();
    int changed = 0;
#pragma acc parallel loop reduction(+:changed) present(first, neighbour, heard, next)
    for (int v = 0; v < n; v++) {
      Bits known = heard[v];
#pragma acc loop reduction(|:known)
      for (int e = first[v]; e < first[v + 1]; e++) known |= heard[neighbour[e]];
      next[v] = known;
      changed += known != heard[v];
    }
    check += (long long)changed * (round + 1);
    Bits *old = heard;
    heard = next, next = old;
  }
  double seconds = now() - start;
#pragma acc exit data copyout(heard[0:n]) delete(first[0:n + 1], neighbour[0:edges], next[0:n])
  for (int v = 0; v < n; v++) check += heard[v] % 1009 * (1 + v % 13);
  printf("rumour seconds %.6f check %lld\n", seconds, check);
}
