// Joins orders to a catalogue by probing an open-addressed hash table, and totals what they cost.
#include <cstdio>
#include <vector>
#include "../clock.h"

struct Entry { unsigned key; int price; };  // a key of 0 marks an empty slot

#pragma acc routine seq
static unsigned mix(unsigned key) {
  key = (key ^ key >> 16) * 0x45d9f3bu;
  key = (key ^ key >> 16) * 0x45d9f3bu;
  return key ^ key >> 16;
}

int main() {
  int slots = 1 << 21, products = slots / 4 * 3, n = 30000000, rounds = 30;
  std::vector<Entry> catalogue(slots);
  std::vector<unsigned> orders(n);
  std::vector<int> prices(n);
  for (int key = 1; key <= products; key++) {
    int slot = mix(key) & (slots - 1);
    while (catalogue[slot].key) slot = (slot + 1) & (slots - 1);
    catalogue[slot] = {unsigned(key), 1 + key % 997};
  }
  for (int i = 0; i < n; i++) orders[i] = 1 + mix(i) % slots;
  const Entry *table = catalogue.data();
  const unsigned *wanted = orders.data();
  int *price = prices.data();
  long long total = 0;
  double start = 0, seconds;
#pragma acc data copyin(table[0:slots], wanted[0:n]) copyout(price[0:n])
  {
    for (int round = 0; round <= rounds; round++) {
      if (round == 1) start = now();
      total = 0;
#pragma acc parallel loop reduction(+:total)
      for (int i = 0; i < n; i++) {
        unsigned key = wanted[i];
        int slot = mix(key) & (slots - 1);
        while (table[slot].key != key && table[slot].key != 0) slot = (slot + 1) & (slots - 1);
        price[i] = table[slot].price;
        total += price[i];
      }
    }
    seconds = now() - start;
  }
  for (int i = 0; i < n; i++) total += price[i] * (i % 13);
  printf("hashjoin seconds %.6f check %lld\n", seconds, total);
}
