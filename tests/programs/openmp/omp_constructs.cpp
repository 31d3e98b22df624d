// Every construct of OpenMP target that has a translation.
#include <cstdio>
#include <vector>

#pragma omp declare target
int offset = 3;
void tally(int *count) {
#pragma omp atomic update
  *count += 1;
}
#pragma omp end declare target

int main() {
  const int n = 200;
  std::vector<long> store(n);
  long *a = store.data(), sum = 0;
  int bins[4] = {}, t, seed = 5;

#pragma omp target enter data map(alloc: a[0:n])
#pragma omp target teams loop nowait depend(out: a[0])
  for (int i = 0; i < n; i++) a[i] = i + offset;
#pragma omp target teams distribute parallel for simd private(t) firstprivate(seed) depend(inout: a[0]) nowait
  for (int i = 0; i < n; i++) {
    t = seed;
    seed += i;
    a[i] += seed - t;
  }
#pragma omp taskwait
#pragma omp target update from(a[0:10])
  printf("%ld\n", a[9]);

#pragma omp target map(tofrom: sum)
  {
#pragma omp teams reduction(+: sum) num_teams(3) thread_limit(64)
    {
#pragma omp distribute
      for (int block = 0; block < n; block += 20) {
        long part = 0;
#pragma omp parallel for reduction(+: part)
        for (int i = block; i < block + 20; i++) part += a[i];
        sum += part;
      }
    }
  }
  printf("%ld\n", sum);

#pragma omp target parallel for
  for (int i = 0; i < n; i++) tally(&bins[a[i] % 4]);
  printf("%d %d %d %d\n", bins[0], bins[1], bins[2], bins[3]);

#pragma omp target defaultmap(tofrom: scalar)
  {
    sum = 0;
#pragma omp parallel private(t)
    {
#pragma omp for
      for (int i = 0; i < n; i++) t = i, a[i] = t;
#pragma omp for reduction(+: sum)
      for (int i = 0; i < n; i++) sum += a[n - 1 - i];
    }
  }
#pragma omp target exit data map(from: a[0:n])
  printf("%ld %ld\n", sum, a[n - 1]);
}
