// Open MPI's C++ header does this to the C library's macros.
#include <cstdio>
#undef SEEK_SET
static const int SEEK_SET = 3;

int main() {
  long total = 0;
#pragma acc parallel loop reduction(+ : total)
  for (int i = 0; i < 10; i++) total += i * SEEK_SET;
  std::printf("%ld\n", total);
}
