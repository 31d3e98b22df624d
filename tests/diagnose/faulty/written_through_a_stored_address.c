// expect: stale-host cells dropped the device
// The second kernel does not name `cells`: it follows a pointer that the first has set.
#include <stdio.h>

struct Cursor {
  int *at;
};

int main(void) {
  int cells[8] = {0};
  struct Cursor cursor;
#pragma acc data copyin(cells) create(cursor)
  {
#pragma acc serial
    cursor.at = cells + 4;
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) cursor.at[i] = i;
  }
  printf("%d\n", cells[7]);
}
