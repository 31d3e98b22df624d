// acc: -funsigned-char
// As on Arm, `char` has no sign, and so neither have its literals.
#include <stdio.h>

int main(void) {
  int seen[4];
#pragma acc serial copyout(seen)
  {
    char c = '\xff';
    seen[0] = '\xff';
    seen[1] = c == '\xff';
    seen[2] = "\xfe"[0];
    seen[3] = *"\xfd";
  }
  printf("%d %d %d %d\n", seen[0], seen[1], seen[2], seen[3]);
}
