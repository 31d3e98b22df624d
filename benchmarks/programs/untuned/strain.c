// Finds the strain at the eight Gauss points of each brick element from the displacements of its corners.
#include <stdio.h>
#include <stdlib.h>
#include "../clock.h"

enum { POINTS = 8, NODES = 8, DIM = 3 };

int main(void) {
  int n = 2000000, rounds = 50;
  float (*moved)[NODES][DIM] = malloc(n * sizeof *moved);
  float (*strain)[POINTS][DIM][DIM] = malloc(n * sizeof *strain);
  float slope[POINTS][NODES][DIM];  // of each corner's shape function
  for (int q = 0; q < POINTS; q++)
    for (int a = 0; a < NODES; a++)
      for (int d = 0; d < DIM; d++) {
        slope[q][a][d] = a >> d & 1 ? 0.5f : -0.5f;
        for (int other = 0; other < DIM; other++)
          if (other != d) slope[q][a][d] *= (q ^ a) >> other & 1 ? 0.21132487f : 0.78867513f;
      }
  for (int e = 0; e < n; e++)
    for (int a = 0; a < NODES; a++)
      for (int d = 0; d < DIM; d++) moved[e][a][d] = (e + 11 * a * a + 37 * d * a) % 101 / 128.0f;
  double start = 0, seconds;
#pragma acc data copyin(moved[0:n], slope) copyout(strain[0:n])
  {
    for (int round = 0; round <= rounds; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop collapse(2)
      for (int e = 0; e < n; e++)
        for (int q = 0; q < POINTS; q++) {
          float gradient[DIM][DIM] = {{0}};
          for (int a = 0; a < NODES; a++)
            for (int i = 0; i < DIM; i++)
              for (int j = 0; j < DIM; j++) gradient[i][j] += moved[e][a][i] * slope[q][a][j];
          for (int i = 0; i < DIM; i++)
            for (int j = 0; j < DIM; j++) strain[e][q][i][j] = 0.5f * (gradient[i][j] + gradient[j][i]);
        }
    }
    seconds = now() - start;
  }
  double check = 0;
  for (int e = 0; e < n; e++)
    for (int q = 0; q < POINTS; q++)
      for (int k = 0; k < DIM * DIM; k++) {
        double value = strain[e][q][k / DIM][k % DIM];
        check += value * value * (1 + e % 13 + q + 2 * k);
      }
  printf("strain seconds %.6f check %.9e\n", seconds, check);
}
