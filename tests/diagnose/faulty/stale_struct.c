// A callee copies a whole struct that the host has changed.
// expect: stale-device line
#include <stdio.h>
typedef struct { double scale, shift; } Line;
static void apply(const Line *line, double *y) {
#pragma acc parallel loop present(line[0:1]) copyout(y[0:50])
  for (int i = 0; i < 50; i++) {
    Line own = *line;
    y[i] = own.scale * i + own.shift;
  }
}
int main(void) {
  Line line = {1, 0};
  double y[50];
#pragma acc data copyin(line)
  {
    line.scale = 3;
    apply(&line, y);
  }
  printf("%g\n", y[2]);
}
