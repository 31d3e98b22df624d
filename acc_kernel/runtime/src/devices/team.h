// Threads that run the shares of a job at the same time. They run gangs, and staged copies.
#pragma once

#include <atomic>

#include "../core/base.h"

namespace acc {

class Team {
 public:
  // The caller of `run` is one of the `size`.
  explicit Team(int size) : size_(size) {}

  int size() const { return size_; }
  void start();
  // Ends the threads, and waits for that. The team cannot be used again.
  void stop();
  // Calls `work(share)` for each share below `shares`, which is at most `size()`. If `patient`, the
  // caller waits for a thread that is asleep, or has no core, to take its share; if not, it runs
  // that share itself, which is quicker for small jobs.
  template <class Work> void run(int shares, const Work &work, bool patient = false) {
    run(
        shares,
        [](const void *closure, int share) { (*static_cast<const Work *>(closure))(share); }, &work,
        patient);
  }

 private:
  using Job = void (*)(const void *, int);
  enum State : int { IDLE, ASLEEP, OFFERED, TAKEN };
  struct alignas(64) Member {
    std::atomic<int> state{IDLE};
    Team *team;
    int share;
    pthread_t thread;
  };

  void run(int shares, Job, const void *closure, bool patient);
  static void offer(Member &);
  static void *serve(void *member);

  int size_;
  bool started_ = false;
  int forks_seen_ = 0;
  std::vector<Member *> members_;
  Job job_ = nullptr;  // a member that is offered none ends
  const void *closure_ = nullptr;
  alignas(64) std::atomic<int> unfinished_{0};
  std::atomic<bool> leader_asleep_{false};
};

}  // namespace acc
