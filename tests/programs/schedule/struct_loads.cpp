// Arrays of structs at every alignment, in routines, in a thread's own loops and as work arrays.
#include <cstdio>
#include <vector>

struct __attribute__((packed)) Atom { float x, y, z; int type; };
struct Pair { int low, high; };

#pragma acc routine seq
static int weigh(const Atom *atoms, const Pair *kinds, int n, int seed) {
  int sum = 0;
  for (int k = 0; k < n; k++) {
    const Atom atom = atoms[k];
    if (k == seed % 50) continue;
    sum += int(atom.x + 2 * atom.y - atom.z) * kinds[atom.type].low + kinds[seed % 4].high;
    if (sum > 5000) return -sum;
  }
  return sum;
}

static void sweep(const Pair *kinds, int *first, int *second, int n, int levels) {
  Pair work[levels];
#pragma acc parallel loop gang vector private(work) present(kinds, first, second)
  for (int i = 0; i < n; i++) {
    for (int k = 0; k < levels; k++) work[k] = {i + k, kinds[k % 4].high};
    for (int k = 0; k < levels; k++) first[i] += work[(k + i) % levels].low % (k + 2);
    second[i] += work[i % levels].high + work[0].low;
  }
}

int main() {
  int count = 45, n = 3001;
  std::vector<char> storage(count * sizeof(Atom) + 16);
  std::vector<int> numbers = {3, 1, 4, 1, 5, 9, 2, 6, 5}, firsts(n), seconds(n);
  char *bytes = storage.data();
  int *table = numbers.data(), *first = firsts.data(), *second = seconds.data();
  for (int offset : {0, 3, 4}) {
    Atom *atoms = (Atom *)(bytes + offset);
    const Pair *kinds = (Pair *)(table + offset % 2);
    for (int k = 0; k < count; k++) atoms[k] = {1.f * k, 2.f + offset, k % 3 * 1.f, k % 4};
#pragma acc data copyin(bytes[0:storage.size()], table[0:9]) copy(first[0:n], second[0:n])
    {
#pragma acc parallel loop present(atoms[0:count], kinds[0:4])
      for (int i = 0; i < n; i++) first[i] = weigh(atoms, kinds, count - i % 9, i);
      sweep(kinds, first, second, n, 7 + offset);
    }
    unsigned hash = 0;
    for (int i = 0; i < n; i++) hash = hash * 31 + first[i] + 7 * second[i];
    std::printf("%u\n", hash);
  }
}
