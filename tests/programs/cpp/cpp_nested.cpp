// Containers inside containers that a fixed subscript picks, and members that are references.
#include <cstdio>
#include <memory>
#include <vector>

struct Level {
  int n;
  std::vector<double> cells;
  explicit Level(int n) : n(n), cells(n, 1) {}
  double &operator()(int i) {
    const int at = i % n;
    return cells[at];
  }
};

struct Scaler {
  double (&values)[4];
  const double &factor;
  int &calls;
  void run() const {
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) {
      values[i] *= factor;
#pragma acc atomic
      calls++;
    }
  }
};

int main() {
  std::vector<std::vector<double>> u(2, std::vector<double>(8, 0));
  u[0][4] = 16;
#pragma acc data copy(u[0], u[1])
  for (int step = 0; step < 3; step++) {
    int now = step % 2;
#pragma acc parallel loop present(u[now])
    for (int i = 1; i < 7; i++) u[1 - now][i] = (u[now][i - 1] + u[now][i + 1]) / 2;
  }
  std::printf("%g %g\n", u[1][3], u[0][4]);

  std::vector<Level> levels{Level(8), Level(4), Level(2)};
  for (int l = 1; l < 3; l++) {
    int n = levels[l].n;
#pragma acc parallel loop
    for (int i = 0; i < n; i++) levels[l].cells[i] = levels[l - 1](2 * i) + levels[l - 1](2 * i + 1);
  }
  auto shared = std::make_shared<std::vector<int>>(4, 1);
#pragma acc parallel loop
  for (int i = 0; i < 4; i++) (*shared)[i] += i;
  std::printf("%g %d\n", levels[2].cells[1], shared->back());

  std::vector<int> marks(4, 0);
#pragma acc serial copy(marks[2])
  marks[2] = 5;
#pragma acc enter data copyin(u[1][0:8])
#pragma acc parallel loop default(present)
  for (int i = 0; i < 8; i++) u[1][i] = i;
#pragma acc exit data copyout(u[1][0:8])
  std::printf("%d %g\n", marks[2], u[1][7]);

  double values[4] = {1, 2, 3, 4}, factor = 1;
  int calls = 0;
  Scaler scaler{values, factor, calls};
  factor = 3;
  scaler.run();
  std::printf("%g %d\n", values[3], calls);
}
