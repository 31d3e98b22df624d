// Estimates by Monte Carlo how often, and how soon, random claims ruin an insurer.
#include <cmath>
#include <cstdint>
#include <cstdio>
#include "../clock.h"

struct Random {
  uint64_t state;
  explicit Random(uint64_t seed) : state(seed * 0x9e3779b97f4a7c15u) { state ^= state >> 29; }
  double uniform() {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t(state >> 32) + 0.5) / 4294967296.0;
  }
  double exponential(double mean) { return -mean * std::log(uniform()); }
};

int main() {
  int paths = 2000000, rounds = 10;
  double capital = 5, premium = 1.05, mean_wait = 1, mean_claim = 1, horizon = 300;
  double start = 0, check = 0;
  for (int round = 0; round <= rounds; round++) {
    if (round == 1) start = now();
    int ruined = 0;
    double lifetimes = 0;
#pragma acc parallel loop reduction(+:ruined, lifetimes)
    for (int path = 0; path < paths; path++) {
      Random random(uint64_t(round) * paths + path + 1);
      double time = 0, claims = 0;
      while (true) {
        time += random.exponential(mean_wait);
        if (time > horizon) break;
        claims += random.exponential(mean_claim);
        if (claims > capital + premium * time) {
          ruined++;
          lifetimes += time;
          break;
        }
      }
    }
    check += ruined + lifetimes;
  }
  printf("ruin seconds %.6f check %.9e\n", now() - start, check);
}
