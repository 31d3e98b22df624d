#include <stdio.h>
int main(void) {
  int a[900];
  for (int i = 0; i < 900; i++) a[i] = i * i;
#pragma acc parallel loop
  for (int i = 0; i < 899; i++) a[i] = a[i] + a[i + 1];
  printf("%d\n", a[448] + a[449]);
}
