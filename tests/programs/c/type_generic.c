#include <stdio.h>
#include <tgmath.h>

int main(void) {
  double r[5];
#pragma acc serial
  {
    float f = 2;
    double complex z = 3 + 4 * I;
    r[0] = sizeof sqrt(f) + 10 * sizeof sqrt(2);
    r[1] = fabs(z) + fabs(-f);
    r[2] = pow(f, 3);
    r[3] = cimag(sqrt(z));
    r[4] = ldexp(f, 2);
    printf("%s %d %.2f %c|", __func__, (char)300, f, 'x');
    puts("done");
  }
  for (int i = 0; i < 5; i++) printf("%.5f\n", r[i]);
}
