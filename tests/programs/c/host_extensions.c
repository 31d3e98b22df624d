// Host code may use whatever the host compiler accepts, and its names hide outer ones.
#include <stdarg.h>
#include <stdio.h>

typedef float value;
double scale = 100;
static int (*chosen)(int);
typedef int lanes __attribute__((vector_size(16)));

static int total(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0, items[4];
  for (int i = 0; i < count; i++) items[i] = va_arg(list, int);
  va_end(list);
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < count; i++) sum += items[i];
  return sum;
}

int main(void) {
  int twice(int x) { return 2 * x; }
  int table[6] = {[0 ... 5] = 3}, out[6];
  lanes v = {1, 2, 3, 4};
  __int128 big = 5;
  void *where = &&on;
  __asm__ volatile("" ::: "memory");
  goto *where;
on:;
  int scale = twice(v[1]) + (chosen != 0);
  {
    int value = 2;
#pragma acc parallel loop copyin(big, v)
    for (int i = 0; i < 6; i++) out[i] = value * i + table[i] * scale;
  }
  value half = 0.5;
#pragma acc parallel loop
  for (int i = 0; i < 6; i++) {
    int π = 3, class = 2, new = 1;
    out[i] += half * scale + π * class - new;
  }
  printf("%d %d %d\n", out[0], out[5], total(3, 1, 2, (int)big));
}
