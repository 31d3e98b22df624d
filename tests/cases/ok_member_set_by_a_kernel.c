// A created struct's pointer is never attached: an earlier kernel gives it a device address.
#include <stdio.h>

struct Window {
  int count;
  double *values;
};

int main(void) {
  double all[8] = {0};
  struct Window window, *windows = (struct Window[3]){{0}};
  int chosen = 1;
#pragma acc data copy(all) create(window, windows[0:3])
  {
#pragma acc serial
    {
      window.values = all + 4;
      windows[0].values = windows[chosen].values = all;
    }
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) window.values[i] += i;
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) windows[0].values[i] = 2 * i;
  }
  printf("%g %g\n", all[3], all[7]);
}
