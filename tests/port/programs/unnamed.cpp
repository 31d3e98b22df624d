// With an argument, the host uses arrays that its lines do not name, and moves one.
#include <cstdio>
#include <vector>

double a[1000], b[1000], c[1000], d[1000], e[1000], f[1000], g[1000];
struct View {
  double *first;
  View(double *values) : first(values) {}
  double &operator[](int i) { return first[i]; }
};
struct Probe {
  double *where;
  void attach(double *values) { where = values; }
  void wipe() {
    for (int k = 0; k < 4; k++) where[k] = 0;
  }
};
double &cell(int i) { return e[i]; }
void clear(double &x) { x = 0; }

int main(int argc, char **) {
  auto reset = [&] { a[3] = 0; };
  View view(b);
  double &probe = c[3];
  std::vector<double> grown(1000, 1), replaced(1000, 1);
  std::vector<double *> table;
  table.push_back(f);
  Probe attached;
  attached.attach(g);
  for (int t = 0; t < 5; t++) {
    for (int i = 0; i < 1000; i++) a[i] += i, b[i] += i, c[i] += i, d[i] += i;
    double *first = grown.data();
    for (int i = 0; i < 1000; i++) first[i] += i;
    if (argc > 1) grown.push_back(1);
    double *start = replaced.data();
    for (int i = 0; i < 1000; i++) start[i] += i, e[i] += i, f[i] += i, g[i] += i;
    if (argc > 1) replaced = std::vector<double>(2000 + t, 2);
    if (argc > 1) cell(3) = 0;
    if (argc > 1) attached.wipe();
    if (argc > 1) table[0][3] = 0;
    if (argc > 1) reset();
    for (int i = 0; i < 1000; i++) a[i] += i, b[i] += i, c[i] += i, d[i] += i;
    if (argc > 1) view[3] = 0;
    if (argc > 1) probe = 0;
    if (argc > 1) clear(d[3]);
  }
  std::printf("%g %g %g %g\n", e[3], f[3], g[3], replaced[3]);
  std::printf("%g %g %g %g %g\n", a[3], b[3], c[3], d[3], grown[3]);
}
