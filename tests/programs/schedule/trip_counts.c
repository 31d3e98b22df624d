// Unsigned, wrapping, narrow and very large ranges run as often as they do in sequence.
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define COUNT(head)                                   \
  do {                                                \
    unsigned long trips = 0, sum = 0;                 \
    _Pragma("acc parallel loop reduction(+:trips,sum)") \
    for head { trips++; sum += i % 1000; }            \
    printf("%s: %lu %lu\n", #head, trips, sum);       \
  } while (0)

int main(int argc, char **argv) {
  int one = argc, back = -argc, zero = argc - 1;
  size_t n = 1000;
  COUNT((unsigned long i = 18446744073709551000UL; i < 18446744073709551600UL; i++));
  COUNT((unsigned long i = 0; i < 10000000000000000000UL; i += 1000000000000000000UL));
  COUNT((long i = -8000000000000000000L; i < 8000000000000000000L; i += 1000000000000000000L));
  COUNT((size_t i = zero - 1; i < n; i++));
  COUNT((size_t i = n; i > 0; i--));
  COUNT((unsigned i = n - 1; i != UINT_MAX; i--));
  COUNT((unsigned i = UINT_MAX - 5; i != 5; i += one));
  COUNT((unsigned i = n - 1; i < n; i += 3 * back));
  COUNT((unsigned char i = 99; i < 100; i += back));
  COUNT((int i = back; i < n; i++));
  COUNT((int i = 5; i < 0; i += back));
  COUNT((int i = 0; i < zero; i += zero));
  COUNT((int i = 100; i >= 1; i -= 7u * one));

  long s = 0;
  short step = -3;
#pragma acc parallel loop collapse(2) reduction(+ : s)
  for (int i = INT_MAX - 47; i < INT_MAX; i++)
    for (short j = 100; j > -100; j += step) s += (long)i % 7 * j;
  printf("collapsed: %ld\n", s);

  double *a = calloc(n, sizeof *a);
#pragma acc kernels
  for (size_t i = n - 1; i < n; i += back) a[i] = i;
  printf("downwards: %g %g\n", a[1], a[n - 1]);
}
