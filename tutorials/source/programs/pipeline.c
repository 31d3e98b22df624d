#include <stdio.h>

#define N (1 << 22)
static double signal[N];

int main(void) {
  const int length = N / BLOCKS;
  for (int i = 0; i < N; i++) signal[i] = i % 1000;

#pragma acc data create(signal)
  for (int round = 0; round < ROUNDS; round++) {
    for (int block = 0; block < BLOCKS; block++) {
      int first = block * length;
      int queue = block % 3; //: async
#pragma acc update device(signal[first:length]) //: -async
#pragma acc update device(signal[first:length]) async(queue) //: async
#pragma acc parallel loop //: -async
#pragma acc parallel loop async(queue) //: async
      for (int i = first; i < first + length; i++) {
        double level = signal[i];
        for (int pass = 0; pass < PASSES; pass++) level = (level + i % 7) / 2;
        signal[i] = level;
      }
#pragma acc update self(signal[first:length]) //: -async
#pragma acc update self(signal[first:length]) async(queue) //: async
    }
#pragma acc wait //: async
  }

  printf("%.4f %.4f\n", signal[10], signal[N - 1]);
}
