// Macros in directives, directives in macros, and the ways to write a pragma.
#include <stdio.h>

#define PRAGMA(text) _Pragma(#text)
#define EACH(i, n) PRAGMA(acc parallel loop) for (int i = 0; i < (n); i++) {
#define END }
#define WHOLE(a) a[0 : N]
#define SHARE parallel loop
#define QUEUE 1
#define N 4

int main(void) {
  int storage[8] = {0}, *a = storage;
#pragma acc set default_async(QUEUE)
#   pragma   acc /* all of it */ data \
      copy(WHOLE(a)) // until the brace
  {
    EACH(i, N) a[i] = i; END
#pragma acc SHARE async
#pragma GCC unroll 2
    for (int i = 0; i < N; i++) a[i] *= 2;
    _Pragma("acc wait(QUEUE)")
  }
#undef N
#define N 8
  if (a[1])
#pragma acc kernels copy(WHOLE(a))
    for (int i = 0; i < N; i++)
      if (i % 2) a[i] += 1; else a[i] += 100;
  else
    a[0] = -1;
#if 0
#pragma acc no such directive
#endif
  for (int i = 0; i < N; i++) printf("%d ", a[i]);
  printf("%d\n", __LINE__);
}
