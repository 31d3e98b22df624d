// The connected parts of a graph: each node takes the least label among its neighbours.
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <vector>
#include "clock.h"

static int spread(const int *first, const int *neighbour, const int *label, int *next, int n) {
  int changes = 0;
#pragma acc parallel loop reduction(+:changes) present(first, neighbour, label, next)
  for (int v = 0; v < n; v++) {
    int least = label[v];
    for (int e = first[v]; e < first[v + 1]; e++) least = std::min(least, label[neighbour[e]]);
    next[v] = least;
    changes += least != label[v];
  }
  return changes;
}

int main() {
  int n = 3000000;
  std::vector<int> starts(n + 1), neighbours, labels(n), nexts(n);
  for (int v = 0; v < n; v++) {
    for (int k = 0; k < 3 + v % 8; k++) neighbours.push_back((v + (unsigned(neighbours.size()) * 2654435761u >> 21)) % n);
    starts[v + 1] = neighbours.size();
  }
  std::iota(labels.rbegin(), labels.rend(), 0);
  int *first = starts.data(), *neighbour = neighbours.data(), *label = labels.data(), *next = nexts.data();
  int edges = neighbours.size();
  double start = 0, stop, all = 0;
#pragma acc data copyin(first[0:n+1], neighbour[0:edges]) copy(label[0:n]) create(next[0:n])
  {
    for (int round = 0; round <= 40; round++) {
      if (round == 1) start = now();
      all += spread(first, neighbour, label, next, n);
      all += spread(first, neighbour, next, label, n);
    }
    stop = now();
  }
  std::printf("labels seconds %.6f check %.0f\n", stop - start, std::accumulate(labels.begin(), labels.end(), all));
}
