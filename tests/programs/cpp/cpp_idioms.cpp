// What C++ programs do beyond the plain cases: bindings, ranges, strings and GCC's arrays.
#include <algorithm>
#include <cstdio>
#include <string>
#include <tuple>

double square(double x) { return x * x; }
constexpr double (*chosen)(double) = square;

template <double (*F)(double)> double total(int n) {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < n; i++) sum += F(i) + chosen(0.5);
  return sum;
}

template <auto Twice, unsigned Mask> unsigned masked(unsigned x) {
#pragma acc serial copy(x)
  x = (Twice ? 2 * x : x) & Mask;
  return x;
}

struct Shape {
  double side = 2;
  virtual double area() const { return 0; }
};
struct Square : Shape {
  double area() const override { return side * side; }
};
struct Triangle final : Shape {
  double area() const override { return side * side / 2; }
};

struct Counted {
  int copies = 0;
  Counted() {}
  Counted(const Counted &other) : copies(other.copies + 1) {}
};

struct Row {
  int *cells, n;
  int *begin() { return cells; }
  int *end() { return cells + n; }
};

class Table {
  double scale = 3, cells[4] = {1, 2, 3, 4}, sum = 0;

 public:
  double scaled() {
#pragma acc parallel loop copy(cells[0:4]) reduction(+ : sum)
    for (int i = 0; i < 4; i++) sum += cells[i] *= scale;
    return sum + cells[3];
  }
};

void rows(int n, int m, double *flat) {
  double (*a)[m] = (double (*)[m])flat;
#pragma acc parallel loop collapse(2) copyout(a[0:n][0:m])
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) a[i][j] = 10 * i + j;
}

int main() {
  std::printf("%g %g\n", total<square>(4), Table().scaled());

  std::printf("%u %u %u\n", masked<true, 7>(5), masked<false, 7>(5), masked<true, ~0u>(5));

  int n = 4;
  double out[n] = {0}, flat[12];
  Square square;
  Triangle made, &triangle = made;
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    auto [whole, half, third] = std::make_tuple(i, i / 2.0, char(i / 3));
    out[i] += 1000 * whole + 100 * half + 10 * third + square.area() + triangle.area();
    Counted pair[2];
    for (Counted each : pair) out[i] += 0.25 * each.copies;
    int digits[3] = {i, 1, 2};
    for (int digit : Row{digits, 2}) out[i] += 10000 * digit;
    int low = i, middle = 2 * i, high = 3 * i;
    auto inner = [=] { return low + middle; };
    auto outer = [=] { return inner() * high; };
    out[i] += 100000 * outer();
    Counted &first = pair[0];
    out[i] += 0.125 * [first] { return first.copies; }();
  }
  rows(3, 4, flat);
  std::printf("%.3f %g\n", out[3], flat[11]);

  int numbers[5] = {1, 2, 3, 4, 5}, vowels = 0;
  Row row{numbers + 1, 3};
#pragma acc parallel loop copy(numbers[0:std::min(n, 9)]) vector_length(std::max(n, 32))
  for (int &x : row) x *= 10;
  std::string brief = "a road", lengthy = "too long to lie inside the object itself";
#pragma acc parallel loop reduction(+ : vowels)
  for (std::size_t i = 0; i < lengthy.size(); i++) vowels += lengthy[i] == 'o';
#pragma acc parallel loop copy(brief)
  for (char &c : brief) c = c == 'a' ? 'A' : c;
  std::printf("%d %d %d %d %s\n", numbers[0], numbers[3], numbers[4], vowels, brief.c_str());
}
