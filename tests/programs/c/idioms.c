#include <accelmath.h>
#include <ctype.h>
#include <stdio.h>

int main(void) {
  char text[] = "Ab 1,z\t\351", upper[9] = "", lower[9] = "";
  int classes[8];
  double roots[8];
#pragma acc parallel loop
  for (int i = 0; i < 8; i++) {
    const char *next = text + i;
    unsigned char c = *next;
    upper[i] = toupper(c);
    lower[i] = tolower((unsigned char)*next++);
    classes[i] = !!isalpha(c) + 2 * !!isdigit(c) + 4 * !!isspace(c) + 8 * !!ispunct(c) +
                 16 * !!isxdigit(c) + 32 * (toupper(c) == c) + 100 * (next - text - i);
    roots[i] = rsqrt(i + 1) + rsqrtf(4);
  }
  printf("%.6s %.6s\n", upper, lower);
  for (int i = 0; i < 8; i++) printf("%d %.4f\n", classes[i], roots[i]);

  // Beside an unsigned bound, a negative start is huge.
  for (int start = -2; start < 3; start += 4) {
    unsigned n = 5;
    int trips = 0;
#pragma acc parallel loop reduction(+ : trips)
    for (int i = start; i < n; i++) {
      int stack[2], top = 0;
      stack[top++] = 1;
      stack[top++] = 0;
      trips += stack[(int[]){0, 1}[top - 2]];
    }
    printf("%d\n", trips);
  }
}
