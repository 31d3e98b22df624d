#include <stdio.h>

#define LARGER(x, y) ({ int first = (x), second = (y); first > second ? first : second; })

int main(void) {
  int a[4], b[4];
#pragma acc parallel loop copyout(a)
  for (int i = 0; i < 4; i++) ({
    int sum = 1;
    for (int j = 0; j <= i; j++) sum += j;
    a[i] = sum;
  });
#pragma acc parallel loop copyin(a) copyout(b)
  for (int i = 0; i < 4; i++) b[i] = i % 2 ? LARGER(a[i], 3) : -1;
  printf("%d %d %d %d\n", a[3], b[1], b[2], b[3]);
}
