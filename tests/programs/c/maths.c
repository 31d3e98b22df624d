#include <complex.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
  double r[3][10];
  double complex z[3];
  long double wide[3] = {1.5L, 2.5L, -3.25L};
  long whole[3][8];
#pragma acc parallel loop
  for (int i = 0; i < 3; i++) {
    double x = i + 0.5, part;
    int exponent;
    r[i][0] = sqrt(i) + pow(x, 2) + fmax(i, 1.5f) + M_PI;
    r[i][1] = sinf(x) + expf(-x) + fabsf(-1.5f);
    r[i][2] = frexp(x, &exponent);
    r[i][2] += exponent + ldexp(1, i);
    r[i][3] = modf(x, &part);
    r[i][3] += part + fmod(7, x) + floor(-x) + lround(x);
    r[i][4] = !!isnan(NAN) + !!isinf(INFINITY) + !!isfinite(HUGE_VAL) + !!signbit(-x) + (DBL_MAX > x);
    float complex f = x + 2 * I;
    z[i] = f * conj(f) / CMPLX(1, 1) + cexp(I * x) - 1;
    z[i] *= 2;
    __imag__ z[i] += 1;
    r[i][5] = creal(z[i]) + cimagf(f) + cabs(z[i]) + (f == 0.5 + 2.0 * I);
    wide[i] = fabsl(wide[i]) * 2 + 0.25L;
    r[i][6] = wide[i];
    r[i][7] = 0x1.8p1 + 1e-1f + .5 + 010 + 0x10 + 0b11;
    r[i][8] = 7 / 2 + -7 % 3 + 1 / 2.0;
    r[i][9] = (float)0.1 == 0.1f;
    uint8_t small = 250;
    small += 10 * i;
    char text[8];
    strcpy(text, "abc");
    memset(text, 'x', i);
    whole[i][0] = small;
    whole[i][1] = -1 < 1u;
    whole[i][2] = 0xffffffff + 1 + (4294967295 + i);
    whole[i][3] = abs(-i) + labs(LONG_MIN + 1 + i) % 1000;
    whole[i][4] = __builtin_popcount(-1 - i) + __builtin_clzll(1 + i);
    whole[i][5] = strlen(text) + (strcmp(text, "abc") > 0) - ('\377' == (char)255);
    whole[i][6] = (uint64_t)-1 >> (60 + i);
    whole[i][7] = INT_MIN / (i + 1) + (short)(40000 + i);
  }
  for (int i = 0; i < 3; i++) {
    for (int k = 0; k < 10; k++) printf("%.4f ", r[i][k]);
    for (int k = 0; k < 8; k++) printf("%ld ", whole[i][k]);
    printf("%.4f %.4f %Lg\n", creal(z[i]), cimag(z[i]), wide[i]);
  }
}
