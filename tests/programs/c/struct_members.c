// Data clauses that name members of a struct, and not the struct.
#include <stdio.h>
#include <stdlib.h>

struct range { int first, last; };
struct model {
  int n;
  double scale, total;
  int *counts;
  struct range inner;
  double cells[8];
};

static void through_a_pointer(struct model *m) {
#pragma acc parallel loop copy(m->cells[0:m->n])
  for (int i = 0; i < m->n; i++) m->cells[i] += m->scale;
#pragma acc parallel loop copyin(m->n) copy(m->counts[0:m->n])
  for (int i = 0; i < m->n; i++) m->counts[i] += m->n;
}

int main(void) {
  struct model s = {8, 2, 0, calloc(8, sizeof(int)), {2, 6}};
#pragma acc parallel loop copyout(s.cells[0:8])
  for (int i = 0; i < s.n; i++) s.cells[i] = s.scale * i;
#pragma acc parallel loop copy(s.n, s.counts[0:8])
  for (int i = 0; i < s.n; i++) s.counts[i] = s.n + i;
  printf("%g %d\n", s.cells[7], s.counts[7]);

  through_a_pointer(&s);
  printf("%g %d\n", s.cells[7], s.counts[7]);

#pragma acc data copy(s.cells) copyin(s.inner.first)
  for (int step = 0; step < 2; step++) {
    s.scale += 1;
#pragma acc kernels
    for (int i = s.inner.first; i < s.inner.last; i++) s.cells[i] *= s.scale;
#pragma acc parallel loop reduction(+ : s.total)
    for (int i = 0; i < s.n; i++) s.total += s.cells[i];
  }
  printf("%g %g\n", s.cells[3], s.total);

#pragma acc enter data copyin(s.n, s.scale, s.counts[0:8])
#pragma acc serial present(s.n, s.scale, s.counts[0:8])
  {
    s.scale = 0.5;
    for (int i = 0; i < s.n; i++) s.counts[i] = -i;
  }
#pragma acc exit data copyout(s.n, s.scale, s.counts[0:8])
  printf("%g %d\n", s.scale, s.counts[7]);

#pragma acc data create(s.cells)
  {
#pragma acc parallel loop
    for (int i = 0; i < s.n; i++) s.cells[i] = i;
#pragma acc parallel loop create(s.cells) default(none)
    for (int i = 0; i < s.n; i++) s.cells[i] += s.scale;
#pragma acc update self(s.cells)
    printf("%g\n", s.cells[7]);
  }

  // The whole struct is present, though the region names only a member.
#pragma acc enter data copyin(s)
#pragma acc serial present(s.cells)
  s.cells[0] = s.scale = 9;
#pragma acc exit data copyout(s)
  printf("%g %g\n", s.cells[0], s.scale);
}
