// Small private arrays with subscripts that vary, which a GPU's threads keep in shared memory.
#include <stdio.h>
#define ROWS 301
#define COLUMNS 517

typedef struct { short key; double weight; } Item;
static unsigned data[ROWS * COLUMNS + 64];
static long results[ROWS * COLUMNS];

static void show(long total) {
#pragma acc update self(results)
  unsigned long hash = total;
  for (int at = 0; at < ROWS * COLUMNS; at++) hash = hash * 31 + results[at];
  printf("%lu\n", hash % 1000003);
}

// An insertion sort, with arrays of three sizes of element.
static void sort(int rows, int columns, int count) {
  long total = 0;
#pragma acc parallel loop collapse(2) reduction(+:total) present(data, results)
  for (int y = 0; y < rows; y++)
    for (int x = 0; x < columns; x++) {
      char from[11];
      Item items[11];
      int seen[2][5];
      for (int k = 0; k < 10; k++) seen[k / 5][k % 5] = 0;
      for (int k = 0; k < count; k++) {
        Item next = {data[y * COLUMNS + x + k] % 1000, k * 0.5};
        int to = k;
        for (; to > 0 && items[to - 1].key > next.key; to--) items[to] = items[to - 1], from[to] = from[to - 1];
        items[to] = next, from[to] = k, seen[to % 2][next.key % 5]++;
      }
      results[y * COLUMNS + x] = items[count / 2].key + 2 * items[0].weight + 100 * from[count - 1] + seen[1][x % 5];
      total += from[0];
    }
  show(total);
}

// The inner loop has a copy of its own, and each gang one of a large table.
static void nested(int n, int count) {
  int stack[20], outer[12], table[7000];
  for (int k = 0; k < 7000; k++) table[k] = k % 17;
#pragma acc parallel loop private(stack, outer) firstprivate(table) present(data, results)
  for (int i = 0; i < n; i++) {
    long sum = 0;
    for (int k = 0; k < count; k++) stack[k] = data[i + k] % 50, outer[k] = table[data[i + k] % 7000];
#pragma acc loop seq private(stack)
    for (int round = 0; round < count; round++) {
      for (int k = 0; k <= round; k++) stack[k] = k ? stack[k - 1] + outer[k] : round;
      sum += stack[round];
    }
    results[i] = sum + stack[i % count];
  }
  show(0);
}

int main(void) {
  for (int at = 0; at < ROWS * COLUMNS + 64; at++) data[at] = at * 2654435761u >> 9;
#pragma acc data copyin(data, results)
  {
    sort(ROWS, COLUMNS, 11), sort(ROWS, 7, 5), sort(3, COLUMNS, 8), sort(1, 1, 2);
    nested(ROWS * COLUMNS, 12), nested(45, 3);
  }
}
