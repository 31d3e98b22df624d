/* Loops along elements of one and two bytes, of awkward lengths, from aligned starts and others. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static void run(int n, int skip) {
  unsigned char *bytes = malloc(n + skip), *mapped = calloc(n + 1, 1), table[256];
  short *wide = calloc(n, sizeof *wide);
  int counts[200] = {0}, *middle = counts + 100, odd = 0;
  for (int i = 0; i < n + skip; i++) bytes[i] = i * 2654435761u >> 24;
  for (int k = 0; k < 256; k++) table[k] = k * 7 % 199;
  unsigned char *from = bytes + skip;
#pragma acc data copyin(bytes[0:n+skip], table) copy(mapped[0:n+1], wide[0:n], counts)
  {
#pragma acc parallel loop present(from[0:n])
    for (int i = 0; i < n; i++) mapped[i] = table[from[i]];
#pragma acc parallel loop reduction(+:odd)
    for (long i = 0; i < n; i++) {
      wide[i] = pow(mapped[i] - 99, 2);
      if (mapped[i] % 2) odd++;
    }
#pragma acc parallel loop present(middle[0:100])
    for (int i = 0; i < n; i++) {
#pragma acc atomic
      middle[mapped[i] / 2 - 9]++;
    }
  }
  unsigned hash = mapped[n];
  for (int i = 0; i < n; i++) hash = hash * 31 + wide[i] + counts[i % 200];
  printf("%u %d\n", hash, odd);
  free(bytes), free(mapped), free(wide);
}

int main(void) { run(2500013, 0), run(2400001, 3), run(45, 16); }
