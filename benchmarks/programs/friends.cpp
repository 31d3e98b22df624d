// The triangles of a graph, counted by merging the sorted lists of neighbours at both ends of each edge.
#include <cstdio>
#include <vector>
#include "clock.h"

// A node lists only those neighbours that come after it, so each triangle is found once.
static long count_triangles(const int *first, const int *neighbour, int n, int edges) {
  long triangles = 0;
#pragma acc parallel loop reduction(+:triangles) present(first[0:n+1], neighbour[0:edges])
  for (int u = 0; u < n; u++)
    for (int e = first[u]; e < first[u + 1]; e++) {
      int v = neighbour[e], a = e + 1, b = first[v];
      while (a < first[u + 1] && b < first[v + 1]) {
        if (neighbour[a] < neighbour[b]) a++;
        else if (neighbour[a] > neighbour[b]) b++;
        else triangles++, a++, b++;
      }
    }
  return triangles;
}

int main() {
  int n = 1500000;
  std::vector<int> starts(n + 1), neighbours;
  unsigned seed = 1;
  auto below = [&](int limit) { return int((seed = seed * 1664525u + 1013904223u) >> 16) % limit; };
  for (int u = 0; u < n; u++) {
    for (int left = 4 + below(16), v = u; left > 0 && (v += 1 + below(8)) < n; left--) neighbours.push_back(v);
    starts[u + 1] = neighbours.size();
  }
  const int *first = starts.data(), *neighbour = neighbours.data();
  int edges = neighbours.size();
  double start = 0, stop, all = 0;
#pragma acc data copyin(first[0:n+1], neighbour[0:edges])
  {
    for (int round = 0; round <= 30; round++) {
      if (round == 1) start = now();
      all += count_triangles(first, neighbour, n, edges);
    }
    stop = now();
  }
  std::printf("friends seconds %.6f check %.0f\n", stop - start, all);
}
