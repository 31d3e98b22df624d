// Constructors that are templates, called for members, for elements and from nested braces.
#include <cstdio>
#include <tuple>
#include <type_traits>
#include <utility>

struct Tagged {
  int tag;
  template <class T = void> Tagged() : tag(7) {}
  template <class T> Tagged(T a, T b) : tag(std::is_integral<T>::value ? a + b : a * b) {}
};

struct Holder {
  Tagged first;
  std::pair<int, double> second;
};

struct Span {
  double length;
  Span(int a, int b) : length(b - a + 1) {}
  Span(double a, double b) : length(b - a) {}
};

int main() {
  double out[3][7];
#pragma acc parallel loop copyout(out)
  for (int i = 0; i < 3; i++) {
    Tagged alone, several[2];
    Holder holder;
    Tagged given[2] = {{i, 3}, {2.0, 4.0}};
    std::pair<int, int> steps[2] = {{i, 1}, {2, i}};
    Span spans[2] = {{0, i}, {0.0, 0.5}};
    std::tuple<int, float> nothing;
    out[i][0] = alone.tag + several[1].tag;
    out[i][1] = holder.first.tag + holder.second.first + holder.second.second;
    out[i][2] = given[0].tag;
    out[i][3] = given[1].tag;
    out[i][4] = steps[0].first + 10 * steps[1].second;
    out[i][5] = spans[0].length + spans[1].length;
    out[i][6] = std::get<0>(nothing) + std::get<1>(nothing);
  }
  for (auto &row : out) {
    for (double value : row) std::printf(" %g", value);
    std::printf("\n");
  }
}
