// `long double` has the host's range and bits: random operands, subnormals, infinities and NaN.
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { N = 20000, RESULTS = 32 };
static long double a[N], b[N], device[N][RESULTS];

#pragma acc routine seq
static void compute(long double x, long double y, long double *r) {
  int exponent = 0, small = fabsl(x) < 9e18L;
  double narrow = 1.5;
  *r++ = x + y, *r++ = x - y, *r++ = x * y, *r++ = x / y, *r++ = -x, *r++ = sqrtl(x);
  *r++ = (x < y) + 2 * (x <= y) + 4 * (x == y) + 8 * (x != y) + 16 * (x > 1) + 32 * (0.5 >= y) + 64 * !x;
  *r++ = (double)x, *r++ = (float)x, *r++ = small ? (long long)x : 0;
  *r++ = small ? (unsigned long long)fabsl(2 * x) : 0, *r++ = small ? llroundl(x) : 0;
  *r++ = x == y ? 0 : fmaxl(x, y), *r++ = x == y ? 0 : fminl(x, y), *r++ = copysignl(x, y);
  *r++ = floorl(x), *r++ = ceill(x), *r++ = truncl(x), *r++ = roundl(x), *r++ = rintl(x);
  *r++ = fmodl(x, y), *r++ = ldexpl(x, -70), *r++ = frexpl(x, &exponent), *r++ = isfinite(x) ? exponent : 0;
  *r++ = !!isinf(x) + 2 * !!isnan(x) + 4 * (x == x && signbit(x));
  *r++ = x * 0.1L + LDBL_EPSILON, *r++ = x < 1 ? LDBL_MAX : 0x1.8p-16400L;
  *r++ = narrow *= x, *r++ = x++ && y, *r++ = x -= 3;
  r[0] = modfl(y, r + 1);
}

static long double drawn(void) {
  static const long double rare[] = {0, INFINITY, NAN, LDBL_MAX, LDBL_MIN, LDBL_TRUE_MIN, 1, 0.5, 2.5};
  static const int centres[] = {0, 0, 0, 60, LDBL_MIN_EXP, LDBL_MAX_EXP - 40, DBL_MIN_EXP, FLT_MIN_EXP};
  long double x = 0;
  for (int pieces = 1 + rand() % 4; pieces--;) x = (x + rand()) / (RAND_MAX + 1.0L);
  x = rand() % 8 ? ldexpl(x, centres[rand() % 8] + rand() % 140 - 70) : rare[rand() % 9];
  return rand() % 2 ? x : -x;
}

int main(void) {
  for (int i = 0; i < N; i++) a[i] = drawn(), b[i] = i % 8 ? drawn() : nextafterl(a[i], 0);
#pragma acc parallel loop
  for (int i = 0; i < N; i++) compute(a[i], b[i], device[i]);
  int wrong = 0;
  for (int i = 0; i < N; i++) {
    long double host[RESULTS], *ours = device[i];
    compute(a[i], b[i], host);
    for (int k = 0; k < RESULTS; k++)
      if (isnan(host[k]) ? !isnan(ours[k]) : host[k] != ours[k] || !signbit(host[k]) != !signbit(ours[k]))
        if (wrong++ < 10) printf("%d of %La, %La: %La, not %La\n", k, a[i], b[i], ours[k], host[k]);
  }
  printf("%d differ\n", wrong);

  long double factorial = 1, largest = 0, sum = 0x1p62L, counted = 0x1p62L;
  long double complex z = 0;
  float complex pair[2] = {0};
  long double bins[2] = {0x1p62L, 0};
#pragma acc parallel loop reduction(*:factorial) reduction(max:largest) reduction(+:sum, z, bins, pair) copy(counted)
  for (int i = 1; i <= 200; i++) {
    factorial *= i, sum += 1, bins[i % 2] += 1, largest = fmaxl(largest, i * 1e4000L);
    pair[i % 2] += I;
    z += cabsl(3e3000L + 4e3000Li) * I / (2 * I);
#pragma acc atomic
    counted += 1;
  }
  printf("%.6Le %.6Le %.0Lf %.0Lf %.6Le\n", factorial, largest, sum, counted, creall(z));
  printf("%.0Lf %.0Lf %.0f\n", bins[0], bins[1], cimagf(pair[1]));
}
