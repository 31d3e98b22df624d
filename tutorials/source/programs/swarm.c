#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int n;
  double *x, *v;
  double *stiffness; //: springs
} Swarm;

void create(Swarm *s, int n) {
  s->n = n;
  s->x = malloc(n * sizeof(double));
  s->v = calloc(n, sizeof(double));
  for (int i = 0; i < n; i++) s->x[i] = 1;
  s->stiffness = malloc(n * sizeof(double)); //: springs
  for (int i = 0; i < n; i++) s->stiffness[i] = 1 + i % 4; //: springs
#pragma acc enter data copyin(s[0:1])
#pragma acc enter data copyin(s->x[0:n], s->v[0:n]) //: deep
#pragma acc enter data copyin(s->stiffness[0:n]) //: solved
}

void destroy(Swarm *s) {
#pragma acc exit data delete(s->stiffness[0:s->n]) //: solved
#pragma acc exit data delete(s->x[0:s->n], s->v[0:s->n]) //: deep
#pragma acc exit data delete(s[0:1])
  free(s->x);
  free(s->v);
  free(s->stiffness); //: springs
}

void advance(Swarm *s, double dt) {
#pragma acc parallel loop default(present)
  for (int i = 0; i < s->n; i++) {
    s->v[i] -= dt * s->x[i]; //: -springs
    s->v[i] -= dt * s->stiffness[i] * s->x[i]; //: springs
    s->x[i] += dt * s->v[i];
  }
}

int main(void) {
  Swarm s;
  create(&s, 250000);
  for (int step = 0; step < 100; step++) advance(&s, 0.01);
#pragma acc update self(s.x[0:s.n])
  printf("x = %7.4f, %7.4f\n", s.x[0], s.x[3]);
  destroy(&s);
}
