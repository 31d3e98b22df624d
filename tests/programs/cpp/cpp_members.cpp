// The pointers, vectors and numbers in the host's objects, however device code comes to them.
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

// No directive names `this`.
struct Samples {
  int count = 20;
  double *values = new double[count]();
  double best = 0;
  void ramp(double step) {
#pragma acc data copy(values[0:count])
#pragma acc parallel loop
    for (int i = 0; i < count; i++) values[i] = step * i;
#pragma acc kernels
    for (int i = 0; i < count; i++) values[i] += 1;
#pragma acc parallel loop reduction(max: best)
    for (int i = 0; i < count; i++) best = values[i] > best ? values[i] : best;
  }
};

template <class T> class Mirror {
  T *items;
  int size;

 public:
  T scale = 1;
  explicit Mirror(int size) : items(new T[size]), size(size) {
#pragma acc enter data copyin(this) create(items[size])
#pragma acc parallel loop default(none) present(this)
    for (int i = 0; i < size; i++) items[i] = T(i);
  }
  ~Mirror() {
#pragma acc exit data delete(items, this)
    delete[] items;
  }
  T operator[](int i) const {
    if (i >= size) return 0;
    return scale * items[i];
  }
  void send_scale() {
#pragma acc update device(scale)
  }
  friend T total(const Mirror &mirror) {
    T sum = 0;
#pragma acc parallel loop default(present) reduction(+: sum)
    for (int i = 0; i < 100; i++) sum += mirror[i];
    return sum;
  }
};

std::vector<double> table(8, 2.0);
double looked_up(int i) { return table[i % 8]; }
double slope(const std::vector<double> &u, int i) {
  double left = i ? u[i - 1] : 0;
  return u[i] - left;
}

struct Padding {
  double unused = 0;
};
template <class Derived> struct Summable {
  double sum() {
    double result = 0;
#pragma acc parallel loop reduction(+: result)
    for (int i = 0; i < 4; i++) result += static_cast<Derived *>(this)->term(i);
    return result;
  }
};
struct Weights {
  std::vector<int> weights{1, 2, 3, 4};
};
double weight_of(const Weights *of, int i) { return of->weights[i]; }
struct Model : Padding, Weights, Summable<Model> {
  std::vector<double> &shared;
  std::shared_ptr<Weights> more = std::make_shared<Weights>();
  explicit Model(std::vector<double> &shared) : shared(shared) {}
  double term(int i) {
    const auto &own = weights;
    return own[i] * shared[i] + weight_of(this, i) + more->weights[i];
  }
};

struct Buffers {
  double *front, *back;
};

int main() {
  Samples samples;
  samples.ramp(2);
  printf("%g %g\n", samples.values[3], samples.best);

  Mirror<int> whole(5);
  Mirror<double> real(4);
  whole.scale = 3;
  int before = total(whole);  // the device still has the old scale
  whole.send_scale();
  printf("%d %d %g\n", before, total(whole), total(real));

  std::vector<double> u{1, 4, 9, 16}, next(4);
#pragma acc data copy(u, next) copyin(table)
  for (int sweep = 0; sweep < 2; sweep++) {
#pragma acc parallel loop
    for (int i = 0; i < 4; i++) next[i] = slope(u, i) + looked_up(i);
    std::swap(u, next);
  }
  printf("%g %g %g\n", u[0], u[3], Model(u).sum());

  // A pointer that device code changes is read from the object's copy there.
  double ones[2] = {1, 1}, twos[2] = {2, 2}, seen = 0;
  Buffers buffers{ones, twos};
#pragma acc data copyin(buffers, buffers.front[0:2], buffers.back[0:2])
  {
#pragma acc serial
    std::swap(buffers.front, buffers.back);
#pragma acc serial copy(seen)
    seen = buffers.front[1];
  }
  printf("%g\n", seen);
}
