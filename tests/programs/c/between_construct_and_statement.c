// What stands between a construct and its statement does not part them. Each region changes only
// the device's copy, so a statement that the host ran would be lost.
#include <stdio.h>

int main(int argc, char **argv) {
  int w[2] = {2, 3}, a[8] = {0};
#pragma acc data copy(a) copyin(w)
  {
#pragma acc kernels
#pragma acc cache(w)
#pragma acc loop independent
    for (int i = 0; i < 8; i++) a[i] = w[i % 2] * i;
#pragma acc parallel loop
    for (int i = 0; i < 8; i++)
#pragma acc cache(w)
#pragma acc cache(a[i:1])
      if (i % 2)
#pragma acc cache(w)
        a[i] += 100;
      else
#pragma acc cache(w)
        a[i] += 200;
#pragma acc serial
#pragma GCC unroll 2
    for (int i = 0; i < 8; i++) {
#pragma acc cache(w)
      int step = 1000;
      a[i] += step;
    }
#pragma acc serial
  again:
#pragma acc cache(w)
    a[0] += 1;
#pragma acc serial
    if (argc) {
      a[1] += 1;
    } else {
      a[1] += 2;
    }
#pragma acc serial
    _Pragma("GCC ivdep") for (int i = 2; i < 3; i++) a[i] += 1;
    if (argc > 5)
#pragma acc serial
      a[3] += 1;
    else
      for (int k = 0; k < 2; k++)
#pragma acc data present(a)
#pragma acc kernels
        if (k) a[4] += 1;
    if (argc > 5)
#pragma acc serial
      if (argc) a[5] += 1; else a[5] += 2;
    else
#pragma acc serial
      do a[6] += 1; while (a[6] < 0);
  }
  for (int i = 0; i < 8; i++) printf("%d\n", a[i]);
}
