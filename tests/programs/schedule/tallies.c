/* Tables under `atomic`: those of which each gang may keep a copy, and those of which it may not. */
#include <stdio.h>
#include <stdlib.h>

enum { N = 700001 };

static long long weighed(const int *table, int length) {
  long long sum = 0;
  for (int k = 0; k < length; k++) sum += (k % 97 + 1LL) * table[k];
  return sum;
}

static void count(int *table, int first, int length, const unsigned *keys) {
#pragma acc parallel loop copy(table[first:length]) copyin(keys[0:N])
  for (int i = 0; i < N; i++) {
#pragma acc atomic update
    table[first + keys[i] % length]++;
  }
}

/* Each iteration must see its own update through the other name. */
static int seen_through(int *table, const int *other, int length) {
  int seen = 0;
#pragma acc parallel loop copy(table[0:length]) present_or_copyin(other[0:length]) reduction(+:seen)
  for (int i = 0; i < length; i++) {
#pragma acc atomic update
    table[i] += 2;
    int now;
#pragma acc atomic read
    now = other[i];
    seen += now;
  }
  return seen;
}

int main(void) {
  unsigned *keys = malloc(N * sizeof *keys);
  for (int i = 0; i < N; i++) keys[i] = i * 2654435761u >> 9;

  int shapes[][2] = {{0, 1}, {0, 256}, {0, 4096}, {0, 4097}, {40, 100}};
  for (int k = 0; k < 5; k++) {
    int *table = calloc(5000, sizeof *table);
    table[shapes[k][0]] = 5;
    count(table, shapes[k][0], shapes[k][1], keys);
    printf("%lld\n", weighed(table, 5000));
    free(table);
  }

  long long wide[7] = {0};
  unsigned bits[3][5] = {{0}};
#pragma acc parallel loop copy(wide, bits) copyin(keys[0:N])
  for (int i = 0; i < N; i++) {
#pragma acc atomic update
    wide[i % 7] += (keys[i] - 4000000LL) * 1021;
    if (i % 3 == 0) {
#pragma acc atomic update
      wide[keys[i] % 7] -= 3;
    }
#pragma acc atomic update
    bits[keys[i] % 3][i % 5] ^= keys[i];
  }
  printf("%lld %lld %u %u\n", wide[0], wide[6], bits[0][0], bits[2][4]);

  int rows[16] = {0}, masks[2] = {-1, -1};
#pragma acc parallel loop gang copy(rows, masks) copyin(keys[0:N])
  for (int r = 0; r < 700; r++)
#pragma acc loop vector
    for (int c = 0; c < 999; c++) {
#pragma acc atomic update
      rows[keys[r * 1000 + c] % 16] += r;
#pragma acc atomic update
      masks[c % 2] &= ~(1 << (r % 5 + c % 2));
    }
  printf("%lld %d %d\n", weighed(rows, 16), masks[0], masks[1]);

  int tickets[4] = {0};
  long long drawn = 0;
#pragma acc parallel loop copy(tickets) reduction(+:drawn)
  for (int i = 0; i < 40000; i++) {
    int mine;
#pragma acc atomic capture
    mine = tickets[i % 4]++;
    drawn += mine;
  }
  printf("%d %lld\n", tickets[3], drawn);

  int same[1000] = {0}, apart[1000] = {0};
  printf("%d", seen_through(same, same, 1000));
  printf(" %d\n", seen_through(apart, same, 1000));
}
