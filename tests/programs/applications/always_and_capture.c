// OpenACC 3.4's modifiers, on data that is present already.
#include <stdio.h>

static void double_all(int *c) {
#pragma acc declare copy(capture : c[0 : 2])
#pragma acc parallel loop
  for (int i = 0; i < 2; i++) c[i] *= 2;
}

int main(void) {
  int a[2] = {1, 1}, b[2] = {1, 1}, c[2] = {1, 1};
#pragma acc enter data copyin(a, b)
  a[0] = a[1] = 10;
#pragma acc parallel loop copy(alwaysin : a) copy(alwaysout : b)
  for (int i = 0; i < 2; i++) a[i] += 1, b[i] += a[i];
  printf("%d\n", b[0]);
#pragma acc exit data copyout(a) delete(b)
#pragma acc parallel loop copy(capture, always : c)
  for (int i = 0; i < 2; i++) c[i] += a[i];
  double_all(c);
  printf("%d %d\n", a[0], c[0]);
}
