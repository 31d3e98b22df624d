// PageRank on a graph in which a few pages have many links.
#include <cmath>
#include <cstdio>
#include <vector>
#include "clock.h"

int main() {
  int n = 1500000;
  std::vector<int> starts(n + 1), sources;
  std::vector<float> ranks(n, 1), shares(n), degrees(n, 1);
  for (int v = 0; v < n; v++) {
    for (int k = 0; k < (v % 100 ? 2 + v % 13 : 200); k++) {
      sources.push_back((v + (sources.size() * 2654435761u >> 8) % 50000) % n);
      degrees[sources.back()]++;
    }
    starts[v + 1] = sources.size();
  }
  int *first = starts.data(), *source = sources.data(), links = sources.size();
  float *rank = ranks.data(), *share = shares.data(), *degree = degrees.data();
  double start = 0, stop, change = 0, all = 0;
#pragma acc data copyin(first[0:n+1], source[0:links], degree[0:n]) create(share[0:n]) copy(rank[0:n])
  {
    for (int round = 0; round <= 50; round++) {
      if (round == 1) start = now();
#pragma acc parallel loop
      for (int v = 0; v < n; v++) share[v] = rank[v] / degree[v];
      change = 0;
#pragma acc parallel loop reduction(+:change)
      for (int v = 0; v < n; v++) {
        float sum = 0;
#pragma acc loop reduction(+:sum)
        for (int e = first[v]; e < first[v + 1]; e++) sum += share[source[e]];
        float next = 0.15f + 0.85f * sum;
        change += std::fabs(next - rank[v]);
        rank[v] = next;
      }
    }
    stop = now();
  }
  for (float each : ranks) all += each;
  std::printf("pagerank seconds %.6f check %.7e\n", stop - start, all + change);
}
