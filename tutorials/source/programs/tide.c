#include <math.h>
#include <stdio.h>

#define N 5000
static double level[N], smooth[N];

// The largest swing among the readings from `first` to `last`.
double swing(int first, int last) {
#pragma acc update self(smooth[first : last - first]) //: -solved
#pragma acc update self(smooth[first : last - first + 1]) //: solved
  double largest = 0;
  for (int i = first; i <= last; i++) largest = fmax(largest, fabs(smooth[i]));
  return largest;
}

int main(void) {
  for (int i = 0; i < N; i++) level[i] = 3 * sin(i / 50.0) + i % 7 / 10.0;

#pragma acc data copyin(level) create(smooth)
  {
#pragma acc parallel loop
    for (int i = 1; i < N - 1; i++) smooth[i] = (level[i - 1] + level[i] + level[i + 1]) / 3;

    printf("the largest swing is %.4f\n", swing(1000, 1400));
  }
}
