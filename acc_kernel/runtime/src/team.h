// Threads that run the shares of a job at the same time. They run gangs, and staged copies.
#pragma once

#include <atomic>

#include "base.h"

namespace acc {

class Team {
 public:
  // The caller of `run` is one of the `size`. If `patient`, it waits for a sleeping thread to wake
  // and take its share; if not, it runs that share itself, which is quicker for small jobs.
  Team(int size, bool patient) : size_(size), patient_(patient) {}

  int size() const { return size_; }
  void start();
  // Calls `work(share)` for each share below `shares`, which is at most `size()`.
  template <class Work>
  void run(int shares, const Work &work) {
    run(
        shares,
        [](const void *closure, int share) { (*static_cast<const Work *>(closure))(share); },
        &work);
  }

 private:
  using Job = void (*)(const void *, int);
  enum State : int { IDLE, ASLEEP, OFFERED, TAKEN };
  struct alignas(64) Member {
    std::atomic<int> state{IDLE};
    Team *team;
    int share;
  };

  void run(int shares, Job, const void *closure);
  static void *serve(void *member);

  int size_;
  bool patient_, started_ = false;
  int forks_seen_ = 0;
  std::vector<Member *> members_;
  Job job_ = nullptr;
  const void *closure_ = nullptr;
  alignas(64) std::atomic<int> unfinished_{0};
  std::atomic<bool> leader_asleep_{false};
};

}  // namespace acc
