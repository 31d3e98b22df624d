#include <stdio.h>

enum { SIZE = 1024, BAND = 128 };
static int image[SIZE][SIZE];

int main(void) {
#pragma acc data create(image)
  {
    for (int top = 0; top < SIZE; top += BAND) {
#pragma acc parallel loop collapse(2) //: -solved
#pragma acc parallel loop collapse(2) async(top / BAND % 2) //: solved
      for (int y = top; y < top + BAND; y++)
        for (int x = 0; x < SIZE; x++) {
          double re = 0, im = 0;
          int n = 0;
          for (; n < 100 && re * re + im * im < 4; n++) {
            double next = re * re - im * im + (3.0 * x / SIZE - 2);
            im = 2 * re * im + (3.0 * y / SIZE - 1.5);
            re = next;
          }
          image[y][x] = n;
        }
#pragma acc update self(image[top:BAND]) //: -solved
#pragma acc update self(image[top:BAND]) async(top / BAND % 2) //: solved
    }
#pragma acc wait //: solved
  }

  int inside = 0;
  for (int y = 0; y < SIZE; y++)
    for (int x = 0; x < SIZE; x++) inside += image[y][x] == 100;
  printf("area %.2f\n", 9.0 * inside / SIZE / SIZE);
}
