// Members and `this` in regions, constructors, operators and inheritance in device code.
#include <cstdio>

struct Vec {
  double x, y;
  Vec(double x = 0, double y = 1) : x(x), y{y} {}
  Vec operator+(const Vec &other) const { return Vec(x + other.x, y + other.y); }
  Vec &operator*=(double by) {
    x *= by;
    y *= by;
    return *this;
  }
  explicit operator double() const { return x + y; }
};

struct Tag {
  int id = 7;
  int next() { return ++id; }
};
struct Mass {
  double kilos;
  explicit Mass(double kilos) : kilos(kilos) {}
  double weight() const { return kilos * 10; }
};
struct Body : Tag, Mass {
  Vec corners[2];
  static constexpr int sides = 4;
  explicit Body(int i) : Mass(i) { corners[1] = Vec(i); }
};
struct Plain {
  int a;
  double b[2];
  int c = 5;
};

class Grid {
 public:
  Grid(int rows, int columns) : rows(rows), columns(columns), cells(new double[rows * columns]) {
#pragma acc enter data copyin(this)
#pragma acc enter data create(cells[0:rows * columns])
  }
  ~Grid() {
#pragma acc exit data delete(cells[0:rows * columns])
#pragma acc exit data delete(this)
    delete[] cells;
  }
#pragma acc routine seq
  double &operator()(int i, int j) { return cells[i * columns + j]; }
  void fill(double step);
  double sum() const {
    double total = 0;
#pragma acc parallel loop present(cells[0:rows * columns]) reduction(+:total)
    for (int i = 0; i < rows * columns; i++) total += this->cells[i];
    return total;
  }

 private:
  int rows, columns;
  double *cells;
};

void Grid::fill(double step) {
#pragma acc parallel loop collapse(2) present(this)
  for (int i = 0; i < rows; i++)
    for (int j = 0; j < columns; j++) (*this)(i, j) = step * i + j;
}

struct Counter {
  int hits = 0, limit = 10, values[20];
  void count() {
#pragma acc parallel loop
    for (int i = 0; i < 20; i++) {
      values[i] = i * limit;
      if (i < limit) {
#pragma acc atomic
        hits++;
      }
    }
  }
};

int main() {
  Grid grid(6, 5);
  grid.fill(2);
  printf("%g\n", grid.sum());
#pragma acc parallel loop present(grid)
  for (int i = 0; i < 6; i++) grid(i, 0) = 100;
  printf("%g\n", grid.sum());

  Counter counter;
  counter.count();
  printf("%d %d\n", counter.hits, counter.values[19]);

  double out[10];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 10; i++) {
    Vec a, b(i, 2);
    Vec c = a + b;
    (c *= 2) *= 3;
    Body body(i);
    body.next();
    const Mass &mass = body;
    Plain p{1, {2}}, q = {i, 2, 3, 4}, r;
    auto shifted = [&, i](double by) { return double(c) + by + i; };
    out[i] = shifted(mass.weight()) + body.weight() + body.id + Body::sides +
             double(body.corners[0] + body.corners[1]) + p.b[1] + p.c + q.b[1] + q.c + r.c;
  }
  printf("%g %g\n", out[0], out[9]);
}
