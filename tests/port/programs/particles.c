/* Arrays inside a structure, a count that needs `atomic`, one index array that is a permutation and
 * one that is not, and a last value that the host reads. */
#include <stdio.h>
#include <stdlib.h>

typedef struct { int n; double time, *x, *v; } Swarm;
enum { N = 2000 };
static int order[N], cell[N], bins[100], owner[N];

void advance(Swarm *s) {
  for (int i = 0; i < s->n; i++) s->x[i] += s->time * s->v[i];
  s->time += 0.5;
}

int main(void) {
  Swarm s = {N, 1, calloc(N, sizeof(double)), malloc(N * sizeof(double))};
  double last = 0;
  for (int i = 0; i < N; i++) s.v[i] = i % 7, order[i] = i * 7 % N, cell[i] = i / 2;
  for (int step = 0; step < 30; step++) advance(&s);
  for (int i = 0; i < N; i++) bins[(int)s.x[i] % 100]++;
  for (int i = 0; i < N; i++) owner[order[i]] = i; /* unproved */
  for (int i = 0; i < N; i++) order[cell[i]] = i; /* stays */
  for (int i = 0; i < N; i++) last = s.x[i] + i; /* stays */
  printf("%g %d %d %d %g\n", s.x[N - 1], bins[0], owner[1], order[3], last);
}
