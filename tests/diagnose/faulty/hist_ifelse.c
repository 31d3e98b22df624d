// Both arms update a bin.
// expect: race h
#include <stdio.h>
int main() {
  int n = 100000;
  static int a[100000];
  static int h[1000];
  for (int i = 0; i < n; i++) a[i] = i * 7 % 16;
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (a[i] > 3)
      h[a[i]]++;
    else
      h[0]++;
  printf("%d %d\n", h[0], h[5]);
}
