#include <stdio.h>

struct point { int x, y; };
struct shape { struct point corners[2]; char name[6]; double weight; };
union number { int whole; float real; };
static const int primes[] = {2, 3, 5, 7, 11};
static const double half = 1.0 / 2;
const int width = 3;

static int length(const struct point *p) { return p->x * p->x + p->y * p->y; }
static double scaled(int i) {
  static const int squares[] = {0, 1, 4, 9};
  return half * squares[i] * width;
}

int main(void) {
  double out[4][12];
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) {
    int grid[2][3] = {1, 2, 3, i};
    int sparse[] = {[4] = i, 9, [1] = 2};
    struct shape a = {1, 2, 3, i, "box", 2.5}, b = {.corners[1].y = i, "x"}, c = a;
    union number u = {.real = 1.5f * i};
    char word[] = "a\tb\x41\101", *names[] = {"zero", "one"};
    double row[width];
    int one = {1}, *pair = (int[]){i, i + one};
    for (int k = 0; k < width; k++) row[k] = k + i;
    double *o = out[i];
    *o++ = grid[1][0] + grid[1][2] + grid[0][2];
    *o++ = sizeof sparse / sizeof *sparse + sparse[4] + sparse[5] + sparse[1] + sparse[0];
    *o++ = c.corners[1].y + c.name[2] + c.name[5] + c.weight;
    *o++ = b.corners[1].y + b.name[0] + b.weight;
    *o++ = u.real;
    *o++ = sizeof word + word[1] + word[3] + word[4];
    *o++ = names[i % 2][1];
    *o++ = row[2];
    *o++ = pair[1];
    *o++ = length(&(struct point){i, 2});
    *o++ = primes[i] + sizeof primes;
    *o++ = scaled(i);
  }
  for (int i = 0; i < 4; i++)
    for (int k = 0; k < 12; k++) printf("%g%c", out[i][k], k == 11 ? '\n' : ' ');
}
