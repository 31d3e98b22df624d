// A global flag is firstprivate in a `parallel` region.
// expect: stale-host found firstprivate
#include <stdio.h>
int found;
static int a[100000];
void scan(int n) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++)
    if (a[i]) found = 1;
}
int main() {
  a[777] = 1;
  scan(100000);
  printf("%d\n", found);
}
