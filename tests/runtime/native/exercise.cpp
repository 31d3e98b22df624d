// Drives the runtime as launchers do, with a seeded random but valid program, and compares every
// result with a model in which nothing is queued. It prints the totals that the trace must have.
//
//     exercise gpu|cpu SEED STEPS [IMAGE]
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <vector>

#include "acc_runner.h"
#include "fake_cuda.h"
#include "openacc.h"

struct Arguments {
  acc_launch launch;
  unsigned *values, *sum;
  long count;
  unsigned step;
};

static void advance(const void *given, const acc_gang *gang) {
  Arguments a;
  memcpy(&a, given, sizeof a);
  unsigned sum = 0, *values = reachable(a.values);
  for (long at = a.count * gang->id[0] / gang->count[0];
       at < a.count * (gang->id[0] + 1) / gang->count[0]; at++)
    sum += values[at] = values[at] * 3 + a.step;
  __atomic_fetch_add(reachable(a.sum), sum, __ATOMIC_RELAXED);
}

static const FakeKernel kernels[] = {{"advance", advance, sizeof(Arguments)}};
static const acc_place place = {"exercise.c", 10, 12, "parallel", 0};
static acc_kernel kernel = {&place, "advance", advance, 0, 0, nullptr};
static std::mt19937 generator;
static long launches, bytes_to_device, bytes_to_host;

static long below(long limit) { return generator() % limit; }

template <int ACTION, int FLAGS = 0>
const acc_item item = {"a", ACTION, FLAGS, 2, 0, 8};

struct Matrix {
  long rows, columns;
  unsigned *host;
  bool on_heap = !host;
  int queue = ACC_SYNC, references = 0;
  unsigned sum = 0, expected_sum = 0;
  std::vector<unsigned> expected = std::vector<unsigned>(rows * columns), on_device = {};

  long count() const { return rows * columns; }

  void clause(acc_region *region, const acc_item &item, long top = 0, long height = -1,
              long left = 0, long width = -1) {
    acc_slot slots[] = {acc_slot(host),
                        0,
                        4,
                        0,
                        top,
                        height < 0 ? rows : height,
                        columns * 4,
                        0,
                        left,
                        width < 0 ? columns : width,
                        4};
    acc_rt_data(region, &item, slots);
  }

  template <class... Section>
  void directive(const acc_item &item, Section... section) {
    acc_region *region = acc_rt_begin(&place, 1, queue);
    clause(region, item, section...);
    acc_rt_map(region);
    acc_rt_end();
  }

  void model_entry() {
    if (references++ == 0) on_device = expected, bytes_to_device += count() * 4;
  }

  void model_exit() {
    if (--references == 0) expected = on_device, bytes_to_host += count() * 4;
  }

  void update(bool to_host) {
    long top = below(2) * below(rows), left = below(2) * below(columns);
    long height = rows - top - below(2) * below(rows - top),
         width = columns - left - below(2) * below(columns - left);
    directive(to_host ? item<ACC_UPDATE_HOST> : item<ACC_UPDATE_DEVICE>, top, height, left, width);
    for (long row = top; row < top + height; row++)
      memcpy(&(to_host ? expected : on_device)[row * columns + left],
             &(to_host ? on_device : expected)[row * columns + left], width * 4);
    (to_host ? bytes_to_host : bytes_to_device) += height * width * 4;
  }

  void compute() {
    static const acc_use use = {"a",
                                ACC_READS | ACC_WRITES | ACC_RANGE | ACC_DENSE |
                                    ACC_READS_FIRST | ACC_MAP_IN | ACC_MAP_OUT,
                                11, 4};
    static const acc_use total = {"sum", ACC_READS | ACC_WRITES, 11, 4};
    acc_region *region = acc_rt_begin(&place, 1, queue);
    if (below(2)) clause(region, item<ACC_COPY>);
    model_entry();
    acc_bytes all = {0, count() * 4};
    acc_reach reach = {all, all, all, 4};
    acc_slot device;
    acc_rt_use(region, &use, acc_slot(host), &reach, &device);
    acc_rt_map(region);
    Arguments a = {{},
                   (unsigned *)device,
                   (unsigned *)acc_rt_result(region, &total, &sum, 4),
                   count(),
                   unsigned(below(100))};
    acc_shape shape = {{1 + below(9), 1, 1}, 1, 32 << below(6), 8};
    acc_rt_launch(region, &kernel, &shape, &a, sizeof a);
    acc_rt_end();
    launches++;
    for (unsigned &value : on_device) expected_sum += value = value * 3 + a.step;
    model_exit();
  }

  void change_queue() {
    int next = below(4) ? below(100) % (1 + below(100)) : ACC_SYNC;
    acc_wait_async(queue, next);
    queue = next;
  }

  void compare() {
    if (below(4)) acc_wait(queue);
    else
      while (!acc_async_test(queue)) continue;
    if (sum == expected_sum && memcmp(host, expected.data(), count() * 4) == 0) return;
    printf("the matrix of %ld by %ld is wrong after %ld launches\n", rows, columns, launches);
    exit(2);
  }

  void refill() {
    if (on_heap && !references) free(host), host = (unsigned *)malloc(count() * 4);
    for (long at = 0, start = below(1000); at < count(); at++) host[at] = expected[at] = start + at;
  }

  void step() {
    switch (below(10)) {
      case 0:
        return directive(item<ACC_COPYIN, ACC_DYNAMIC>), model_entry();
      case 1:
      case 2:
        return references ? directive(item<ACC_COPYOUT, ACC_DYNAMIC>), model_exit() : void();
      case 3:
      case 4:
        return references ? update(below(2)) : void();
      case 5:
      case 6:
        return compute();
      case 7:
        return change_queue();
      case 8:
        return compare();
      case 9:
        return compare(), refill();
    }
  }
};

int main(int count, char **words) {
  static char image[1 << 20];  // advance.cu, for a real GPU
  if (count > 4 && fread(image, 1, sizeof image, fopen(words[4], "rb")) == 0) return 2;
  static const char *const images[] = {count > 4 ? image : (const char *)kernels, nullptr};
  static const acc_program program = {
      words[1][0] == 'g' ? ACC_GPU : ACC_CPU, 0, ACC_CHECK_DEFAULT, 0, images, nullptr};
  static unsigned fixed[200 * 300];
  unsigned local[5 * 7];
  generator.seed(atoi(words[2]));
  if (below(2)) acc_rt_warm(program.device);
  acc_rt_program(&program);
  Matrix matrices[] = {{1, 1, nullptr},   {5, 7, local},       {30, 41, nullptr},
                       {200, 300, fixed}, {5, 20001, nullptr}, {700, 501, nullptr}};
  for (Matrix &matrix : matrices) matrix.refill();
  for (long steps = atol(words[3]); steps > 0; steps--) matrices[below(std::size(matrices))].step();
  for (Matrix &matrix : matrices) {
    while (matrix.references) matrix.directive(item<ACC_COPYOUT, ACC_DYNAMIC>), matrix.model_exit();
    matrix.compare();
    if (matrix.on_heap) free(matrix.host);
  }
  printf("%ld %ld %ld\n", launches, bytes_to_device, bytes_to_host);
}
