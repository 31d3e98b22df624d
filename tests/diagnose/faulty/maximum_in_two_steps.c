// Another iteration can store a larger value between the test and the write.
// expect: race largest two atomic steps
#include <stdio.h>

int main(void) {
  int largest[2] = {0, 0};
#pragma acc parallel loop copy(largest)
  for (int i = 0; i < 1000; i++) {
    int value = i * 37 % 1001, seen;
#pragma acc atomic read
    seen = largest[1];
    if (value > seen) {
#pragma acc atomic write
      largest[1] = value;
    }
  }
  printf("%d\n", largest[1]);
}
