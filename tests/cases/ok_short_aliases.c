// Two pointers overlap, but the launch is too short for its iterations to meet. A guarded write
// would lie outside the mapped section, and never happens.
#include <stdio.h>

static void shift(double *to, const double *from, int n) {
#pragma acc parallel loop present(to[0:n], from[0:n])
  for (int i = 0; i < n; i++) to[i] = from[i] + 1;
}

int main(int argc, char **argv) {
  double a[4] = {1, 2, 3, 4}, b[1] = {5};
  int n = 3 + argc;
#pragma acc data copy(a, b[0:1])
  {
#pragma acc parallel loop
    for (int i = 1; i < n; i++)
      if (i % 5 == 0) b[i] = 0;
#pragma acc update self(b[0:1])
    printf("%g\n", b[0]);
    shift(a + 1, a, 1);
  }
  printf("%g\n", a[1]);
}
