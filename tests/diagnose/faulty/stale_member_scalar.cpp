// expect: stale-device factor
#include <cstdio>

struct Grid {
  double cells[9] = {1, 1, 1}, factor = 1;
  Grid() {
#pragma acc enter data copyin(this[0:1])
  }
  void scale() {
#pragma acc parallel loop present(this[0:1])
    for (int i = 0; i < 9; i++) cells[i] *= factor;
#pragma acc update self(cells[0:9])
  }
};

int main() {
  Grid grid;
  grid.factor = 3;
  grid.scale();
  std::printf("%g\n", grid.cells[1]);
}
