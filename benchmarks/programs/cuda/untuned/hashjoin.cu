// hashjoin.cpp: each probe loads an aligned run of WIDE entries, and the orders stream past the cache.
#include "../common.cuh"

struct alignas(8) Entry { unsigned key; int price; };
template <int WIDE> struct alignas(WIDE == 1 ? 8 : 16) Run { Entry at[WIDE]; };

__host__ __device__ unsigned mix(unsigned key) {
  key = (key ^ key >> 16) * 0x45d9f3bu;
  key = (key ^ key >> 16) * 0x45d9f3bu;
  return key ^ key >> 16;
}

template <int WIDE>
__global__ void join(int n, int slots, const Entry *__restrict__ table, const unsigned *__restrict__ wanted,
                     int *__restrict__ price, unsigned long long *total) {
  unsigned long long sum = 0;
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
    unsigned key = __ldcs(wanted + i), slot = mix(key) & (slots - 1);
    int found = 0;
    for (bool done = false; !done; slot = ((slot | (WIDE - 1)) + 1) & (slots - 1)) {
      Run<WIDE> run = ((const Run<WIDE> *)table)[slot / WIDE];
      int skip = slot % WIDE;
#pragma unroll
      for (int k = WIDE - 1; k >= 0; k--)
        if (k >= skip && (run.at[k].key == key || run.at[k].key == 0)) found = run.at[k].price, done = true;
    }
    __stcs(price + i, found);
    sum += found;
  }
  block_add(total, sum);
}

int main() {
  int slots = 1 << 21, products = slots / 4 * 3, n = 30000000, rounds = 30;
  vector<Entry> table(slots);
  vector<unsigned> wanted(n);
  vector<int> price(n);
  vector<unsigned long long> total(1);
  for (int key = 1; key <= products; key++) {
    int slot = mix(key) & (slots - 1);
    while (table[slot].key) slot = (slot + 1) & (slots - 1);
    table[slot] = {unsigned(key), 1 + key % 997};
  }
  for (int i = 0; i < n; i++) wanted[i] = 1 + mix(i) % slots;
  Entry *d_table = up(table);
  unsigned *d_wanted = up(wanted);
  int *d_price = up(price);
  unsigned long long *d_total = up(total);
  auto run = [&](const char *name, auto kernel) {
    double seconds = timed(rounds, [&] {
      cudaMemsetAsync(d_total, 0, sizeof *d_total);
      kernel<<<132 * 32, 256>>>(n, slots, d_table, d_wanted, d_price, d_total);
      down(total, d_total);
    });
    down(price, d_price);
    long long check = total[0];
    for (int i = 0; i < n; i++) check += price[i] * (i % 13);
    printf("%s seconds %.6f check %lld\n", name, seconds, check);
  };
  run("hashjoin_a", join<1>);
  run("hashjoin_b", join<2>);
  run("hashjoin_c", join<4>);
}
