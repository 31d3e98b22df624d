#include <stdio.h>
int main(void) {
  int a[1000], kept[1000], count = 0;
  for (int i = 0; i < 1000; i++) a[i] = i % 7;
#pragma acc parallel loop copy(kept)
  for (int i = 0; i < 1000; i++)
    if (a[i] > 3) kept[count++] = a[i];
  int sum = 0;
  for (int i = 0; i < count; i++) sum += kept[i];
  printf("%d %d\n", count, sum);
}
