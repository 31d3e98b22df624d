// acc: -include cstdio -include cmath
int main() {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum)
  for (int i = 0; i < 4; i++) sum += std::sqrt(double(i * i));
  std::printf("%g\n", sum);
}
