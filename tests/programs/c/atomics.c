// Each form of `atomic`, on each kind of scalar.
#include <complex.h>
#include <stdio.h>
#define N 120

#define EACH_TYPE(X) X(signed char) X(unsigned short) X(int) X(unsigned long) X(float) X(double)
#define COUNT(type)                                                         \
  {                                                                         \
    type bins[3] = {0, 0, N};                                               \
    int seen[N + 1] = {0}, once = 0;                                        \
    _Pragma("acc parallel loop copy(bins, seen)")                           \
    for (int i = 0; i < N; i++) {                                           \
      type ticket;                                                          \
      _Pragma("acc atomic capture") ticket = ++bins[0];                     \
      _Pragma("acc atomic") bins[1] = (i & 1) + bins[1];                    \
      _Pragma("acc atomic update") bins[2]--;                               \
      _Pragma("acc atomic") seen[(int)ticket] += 1;                         \
    }                                                                       \
    for (int i = 1; i <= N; i++) once += seen[i] == 1;                      \
    printf("%s: %d %d %d\n", #type, once, (int)bins[1], (int)bins[2]);      \
  }

struct Queue { int length, items[N]; };

#pragma acc routine seq
static void push(struct Queue *queue, int item) {
  int at;
#pragma acc atomic capture
  { at = queue->length; queue->length += 1; }
  queue->items[at] = item;
}

int main(void) {
  EACH_TYPE(COUNT)

  unsigned bits = 0, mask = ~0u, shifted = 1, flag = 0;
  int flipped = 5, last = -1, handed = 0, scaled = 1, total = 0;
  double halved = 1024;
  double complex z = 0;
  struct Queue queue = {0};
#pragma acc parallel loop copy(bits, mask, shifted, flag, flipped, last, halved, z, scaled, queue) \
    reduction(+:handed)
  for (int i = 0; i < N; i++) {
    int before;
    if (i % 3 == 0) push(&queue, i);
#pragma acc atomic
    z += 1 + 2 * I;
#pragma acc atomic capture
    { before = last; last = i; }
    handed += before;
#pragma acc atomic
    flipped = 7 - flipped;
    if (i >= 8) continue;
#pragma acc atomic
    bits ^= 3u << i;
#pragma acc atomic
    mask = ~(1u << i) & mask;
#pragma acc atomic
    shifted <<= 2;
#pragma acc atomic
    halved /= 2;
#pragma acc atomic
    scaled *= 2.5;
#pragma acc atomic write
    flag = 1;
  }
  for (int i = 0; i < queue.length; i++) total += queue.items[i];
  printf("%x %x %u %u %d %d %g %d\n", bits, mask, shifted, flag, flipped, handed + last, halved, scaled);
  int evens = 0, again = 0, own;
#pragma acc parallel loop gang copy(queue)
  for (int i = 0; i < N; i++) {
    own = 0;  // each gang's, where `evens` is everyone's
#pragma acc loop vector
    for (int j = 0; j < i; j++) {
#pragma acc atomic
      own += 1;
    }
    queue.items[i] = own;
#pragma acc atomic
    evens += own % 2 == 0;
  }
#pragma acc serial
  for (int i = 0; i < N; i++) again += queue.items[i];
  printf("%d %d\n", evens, again);
  printf("%g %g, %d items: %d\n", creal(z), cimag(z), queue.length, total);
}
