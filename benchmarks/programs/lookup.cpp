// Keys are looked up in a hash table with linear probing, which holds half of them.
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <vector>
#include "clock.h"

struct Entry { uint32_t key; int value; };  // A key of zero marks an empty slot.

#pragma acc routine seq
static uint32_t scramble(uint32_t x) {
  x = (x ^ x >> 16) * 0x45d9f3bu;
  x = (x ^ x >> 16) * 0x45d9f3bu;
  return x ^ x >> 16;
}

int main() {
  int slots = 1 << 21, stored = 1250000, n = 20480000;
  uint32_t mask = slots - 1;
  std::vector<Entry> entries(slots);
  for (int k = 0; k < stored; k++) {
    uint32_t key = 2 * k + 1, slot = scramble(key) & mask;
    while (entries[slot].key != 0) slot = (slot + 1) & mask;
    entries[slot] = {key, k % 1000};
  }
  std::vector<uint32_t> keys(n);
  std::vector<int> answers(n);
  for (int i = 0; i < n; i++) keys[i] = 1 + i * 2654435761u % (2 * stored);
  const Entry *table = entries.data();
  const uint32_t *wanted = keys.data();
  int *answer = answers.data();
  double start = 0, stop;
#pragma acc data copyin(table[0:slots], wanted[0:n]) copyout(answer[0:n])
  {
    for (int round = 0; round <= 40; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int i = 0; i < n; i++) {
        int value = -1;
        for (uint32_t slot = scramble(wanted[i]) & mask; table[slot].key != 0; slot = (slot + 1) & mask)
          if (table[slot].key == wanted[i]) {
            value = table[slot].value;
            break;
          }
        answer[i] = value;
      }
    }
    stop = now();
  }
  std::printf("lookup seconds %.6f check %.0f\n", stop - start, std::accumulate(answers.begin(), answers.end(), 0.0));
}
