#include <stdio.h>

enum { STARS = 8192, BANDS = 512, CLASSES = 8 };
static int light[STARS][BANDS], class_of[STARS], total[CLASSES][BANDS];
enum { CHUNKS = 64, CHUNK = STARS / CHUNKS }; //: private
static int partial[CHUNKS][CLASSES][BANDS]; //: private

int main(void) {
  for (int s = 0; s < STARS; s++) {
    class_of[s] = s * s / 7 % CLASSES;
    for (int b = 0; b < BANDS; b++) light[s][b] = (s + 3 * b) % 11;
  }

#pragma acc data copyin(light, class_of) copy(total) //: -private
#pragma acc data copyin(light, class_of) copy(total) create(zero: partial) //: private
  {
    for (int night = 0; night < NIGHTS; night++) {
#pragma acc parallel loop collapse(2) //: racy atomic
      for (int s = 0; s < STARS; s++) //: racy atomic
        for (int b = 0; b < BANDS; b++) { //: racy atomic
#pragma acc atomic update //: atomic
          total[class_of[s]][b] += light[s][b]; //: racy atomic
        } //: racy atomic
#pragma acc parallel loop //: interchange
      for (int b = 0; b < BANDS; b++) //: interchange
#pragma acc loop seq //: interchange
        for (int s = 0; s < STARS; s++) total[class_of[s]][b] += light[s][b]; //: interchange
#pragma acc parallel loop collapse(2) //: private
      for (int k = 0; k < CHUNKS; k++) //: private
        for (int b = 0; b < BANDS; b++) //: private
#pragma acc loop seq //: private
          for (int s = k * CHUNK; s < (k + 1) * CHUNK; s++) partial[k][class_of[s]][b] += light[s][b]; //: private
    }
//: private
#pragma acc parallel loop collapse(2) //: private
    for (int c = 0; c < CLASSES; c++) //: private
      for (int b = 0; b < BANDS; b++) //: private
#pragma acc loop seq //: private
        for (int k = 0; k < CHUNKS; k++) total[c][b] += partial[k][c][b]; //: private
  }

  long all = 0;
  for (int c = 0; c < CLASSES; c++)
    for (int b = 0; b < BANDS; b++) all += total[c][b];
  printf("class 2, band 5: %d; all light: %ld\n", total[2][5], all);
}
