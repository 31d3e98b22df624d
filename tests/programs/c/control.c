#include <assert.h>
#include <stdbool.h>
#include <stdio.h>

#define MAX(a, b) ({ __typeof__(a) _a = (a); __auto_type _b = (b); _a > _b ? _a : _b; })
#define SWAP(a, b) do { int t = a; a = b; b = t; } while (0)
#define KIND(x) _Generic((x), float: 1, double: 2, default: 3)

int steps(n) long n; {
  int count = 0;
again:
  if (n == 1) goto done;
  n = n % 2 ? 3 * n + 1 : n / 2;
  count++;
  goto again;
done:
  return count;
}

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

int main(void) {
  int out[8][6];
  register int bias = 2;
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) {
    int v = 0, w = i;
    switch (i) {
    case 0:
      v = 10;
      __attribute__((fallthrough));
    case 1:
      v += 1;
      break;
    case 3 ... 5: {
      int extra = i * bias;
      v = extra;
      break;
    }
    default:
      v = -1;
    }
    assert(i < 8 && "in range");
    out[i][0] = v;
    SWAP(v, w);
    out[i][1] = MAX(v++, MAX(w, 3)) + v;
    out[i][2] = steps(i + 1) + factorial(i);
    int a, b, sum = 0;
    for (a = 0, b = 9; a < b; a++, b--) {
      if (a == i) continue;
      if (b == i) break;
      sum += a * b;
    }
    do sum++; while (sum % 4);
    out[i][3] = sum + a;
    bool odd = i & 3;
    out[i][4] = odd + (i % 3 ?: 50);
    out[i][5] = KIND(1.f) + 10 * KIND(i * 1.0) + 100 * KIND(i);
  }
  for (int i = 0; i < 8; i++)
    for (int k = 0; k < 6; k++) printf("%d%c", out[i][k], k == 5 ? '\n' : ' ');
}
