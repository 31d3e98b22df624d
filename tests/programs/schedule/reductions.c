/* Every operator and kind of value, on scalars, arrays, members and structs. */
#include <complex.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct { int count; double sum; float parts[2]; } Tally;

int main(void) {
  int n = 10007, bins = 13;
  char c = 1;
  unsigned short mask = 0xFFFF;
  unsigned any = 0, odd = 0;
  bool all = true, some = false;
  float product = 3;
  long least = 99;
  long double wide = 0.5;
  double complex z = I;
#pragma acc parallel loop reduction(+:c, wide, z) reduction(&:mask) reduction(|:any) \
    reduction(^:odd) reduction(&&:all) reduction(||:some) reduction(*:product) reduction(min:least)
  for (int i = 0; i < n; i++) {
    c += i % 3;
    mask &= ~(1 << i % 5);
    any |= 1u << i % 20;
    odd ^= i * 7;
    all = all && i < n;
    some = some || i == 9000;
    product *= i % 1000 == 1 ? 2 : 1;
    if (40 - i % 77 < least) least = 40 - i % 77;
    wide += i % 2;
    z += i % 4 - I;
  }
  printf("%d %u %u %u %d %d %g %ld %Lg %g %g\n", c, mask, any, odd, all, some, product, least, wide,
         creal(z), cimag(z));

  int *histogram = calloc(bins, sizeof(int));
  double table[3][4] = {{1}};
#pragma acc parallel loop reduction(+:histogram[2:bins-2]) reduction(max:table)
  for (int i = 0; i < n; i++) {
    histogram[2 + i % (bins - 2)]++;
    if (i > table[i % 3][i % 4]) table[i % 3][i % 4] = i;
  }
  printf("%d %d %d %g %g\n", histogram[1], histogram[2], histogram[12], table[0][0], table[2][3]);

  Tally whole = {1, 2, {3, 4}}, member = {0};
#pragma acc parallel loop reduction(+:whole, member.sum)
  for (int i = 0; i < n; i++) whole.count++, whole.sum += i, whole.parts[i % 2]++, member.sum += 2;
  printf("%d %g %g %g %g\n", whole.count, whole.sum, whole.parts[0], whole.parts[1], member.sum);

  int gangs = 0, twice = 0;
#pragma acc parallel num_gangs(7) reduction(+:gangs, twice)
  {
    gangs++;
#pragma acc loop gang worker
    for (int i = 0; i < 100; i++) twice += 2;
  }
  printf("%d %d\n", gangs, twice);

  long rows[6][3];
#pragma acc parallel loop gang num_workers(3) vector_length(16) copyout(rows)
  for (int r = 0; r < 6; r++) {
    long sums[3] = {r};
#pragma acc loop worker reduction(+:sums)
    for (int w = 0; w < 10; w++) {
#pragma acc loop vector reduction(+:sums)
      for (int v = 0; v < 50; v++) sums[v % 3] += w * r;
    }
    for (int k = 0; k < 3; k++) rows[r][k] = sums[k];
  }
  printf("%ld %ld %ld\n", rows[1][0], rows[5][1], rows[5][2]);
  free(histogram);
}
