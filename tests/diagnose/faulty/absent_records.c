// expect: not-present rest Line 8 knows it as `atoms`
#include <stdio.h>

typedef struct { float x, v; } Atom;

int main(void) {
  Atom atoms[10] = {{0}}, moving = {1, 2};
  Atom *rest = atoms + 1;
  for (int i = 0; i < 9; i++) rest[i] = moving;
#pragma acc parallel loop present(rest[0:9])
  for (int i = 0; i < 9; i++) rest[i].x += i * rest[i].v;
  printf("%g\n", atoms[9].x);
}
