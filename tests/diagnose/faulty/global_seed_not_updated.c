// `set_seed` changes only the host's copy of a `declare create` global.
// expect: stale-device seed
#include <stdio.h>
static unsigned seed;
#pragma acc declare create(seed)
void set_seed(unsigned s) { seed = s; }
#pragma acc routine seq
unsigned draw(unsigned i) { return (i + seed) * 2654435761u >> 24; }
int main(void) {
  unsigned r[64];
  set_seed(42);
#pragma acc parallel loop copyout(r)
  for (int i = 0; i < 64; i++) r[i] = draw(i);
  printf("%u %u\n", r[0], r[63]);
}
