#include <algorithm>
#include <cmath>
#include <cstdio>

int main() {
  const double edges[5] = {0, 1, 2, 4, 8};
  double found[5];
#pragma acc parallel loop
  for (int i = 0; i < 5; i++) {
    found[i] = std::hypot(2., 3., 6.);
    for (int side : {-1, i})
      for (const auto &weight : {1., 10.})
        found[i] += weight * (std::lower_bound(edges, edges + 5, i + side) - edges);
  }
  for (double x : found) std::printf("%.1f\n", x);
}
