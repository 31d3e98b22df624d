// expect: async-hazard sack 13 with --check
#include <stdio.h>
#define LETTERS 512

static void stamp(int *sack, const int *slot) {
#pragma acc parallel loop present(sack[0:LETTERS], slot[0:LETTERS]) async(1)
  for (int k = 0; k < LETTERS; k++) sack[slot[k]] = k;
}

static void weigh(int *grams, const int *sack, const int *slot) {
#pragma acc parallel loop present(grams[0:LETTERS], sack[0:LETTERS], slot[0:LETTERS]) async(2)
  for (int k = 0; k < LETTERS; k++)
    grams[k] = 20 + sack[slot[k]];
}

int main(void) {
  int sack[LETTERS] = {0}, slot[LETTERS], grams[LETTERS];
  for (int k = 0; k < LETTERS; k++) slot[k] = k * 5 % LETTERS;
#pragma acc data copyin(sack, slot) copyout(grams)
  {
    stamp(sack, slot);
    weigh(grams, sack, slot);
#pragma acc wait
  }
  printf("last %d\n", grams[LETTERS - 1]);
  return 0;
}
