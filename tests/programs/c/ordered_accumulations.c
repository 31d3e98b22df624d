// Accumulations under `kernels` to which a plain reduction would give another meaning.
#include <math.h>
#include <stdio.h>

enum { N = 1000 };
static int ones[N], divisors[N];
static double a[N], b[N];

int main(void) {
  for (int i = 0; i < N; i++) {
    ones[i] = 1;
    divisors[i] = i < 10 ? i + 1 : i == 10 ? 500 : 0;
    a[i] = N - i;
  }

  int all = 5, any = 7;
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    if (ones[i] > 3) all = all && ones[i];
    if (ones[i] > 3) any = any || ones[i];
  }
  printf("%d %d\n", all, any);

  int ok = 1;
#pragma acc kernels
  for (int i = 0; i < N; i++) ok = ok && 100 / divisors[i] > 0;
  printf("%d\n", ok);

  double most = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) most = most > a[i] ? most : a[i];
  printf("%g\n", most);

  a[990] = NAN;
  double after = 0, least = 5000, ignoring = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    b[i] = 2 * a[i];
    after = after > b[i] ? after : b[i];
    least = least < -a[i] ? least : -a[i];
    ignoring = a[i] > ignoring ? a[i] : ignoring;
  }
  printf("%g %g %g\n", after, least, ignoring);

  most = 0;
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    b[i] += 1;
    most = most > b[i] ? most : b[i];
  }
  printf("%g\n", most);

  a[N - 1] = NAN;
#pragma acc kernels
  for (int i = 0; i < N; i++) most = most > a[i] ? most : a[i];
  printf("%d\n", isnan(most) != 0);

  double compared = NAN, skipped = NAN;
#pragma acc kernels
  for (int i = 0; i < N; i++) {
    if (a[i] > compared) compared = a[i];
    skipped = fmax(skipped, a[i]);
  }
  printf("%d %g\n", isnan(compared) != 0, skipped);
}
