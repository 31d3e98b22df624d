#include "team.h"

#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace acc {

static int forks;  // a child has none of its parent's threads

static const stack_t NO_SIGNAL_STACK = {nullptr, SS_DISABLE, 0};

static void futex(std::atomic<int> &word, int operation, int value) {
  syscall(SYS_futex, &word, operation, value, nullptr, nullptr, 0);
}

// Spins for longer than the gap between two regions of a loop. False if `ready` stays false.
template <class Ready> static bool spin_until(const Ready &ready) {
  for (Time deadline = 0;;) {
    for (int round = 0; round < 64; round++) {
      if (ready()) return true;
#if defined(__x86_64__)
      __builtin_ia32_pause();
#endif
    }
    if (!deadline) deadline = now() + 300 * MICROSECOND;
    else if (now() > deadline) return false;
  }
}

void *Team::serve(void *argument) {
  Member &member = *static_cast<Member *>(argument);
  Team &team = *member.team;
  depth_inside = 1;
  char signal_stack[64 * KIB];  // so that a handler can report an overflow of this thread's stack
  stack_t alternate = {signal_stack, 0, sizeof signal_stack};
  sigaltstack(&alternate, nullptr);
  for (;;) {
    int state = IDLE;
    if (!spin_until([&] { return member.state.load(std::memory_order_relaxed) == OFFERED; }) &&
        member.state.compare_exchange_strong(state, ASLEEP))
      while (member.state == ASLEEP) futex(member.state, FUTEX_WAIT_PRIVATE, ASLEEP);
    state = OFFERED;
    if (!member.state.compare_exchange_strong(state, TAKEN)) continue;
    if (!team.job_) return sigaltstack(&NO_SIGNAL_STACK, nullptr), nullptr;
    team.job_(team.closure_, member.share);
    member.state = IDLE;
    if (--team.unfinished_ == 0 && team.leader_asleep_)
      futex(team.unfinished_, FUTEX_WAKE_PRIVATE, 1);
  }
}

void Team::start() {
  if (started_ && forks_seen_ == forks) return;
  if (!started_) pthread_atfork(nullptr, nullptr, [] { forks++; });
  started_ = true, forks_seen_ = forks;
  members_.clear();
  sigset_t blocked, before;  // an interrupt is for the program's own threads
  sigfillset(&blocked);
  for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP, SIGALRM})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 * MIB);
  for (int share = 1; share < size_; share++) {
    auto *member = new Member;
    member->team = this, member->share = share;
    if (pthread_create(&member->thread, &attributes, serve, member) != 0) {
      delete member;
      break;  // the caller of `run` takes the shares that have no thread
    }
    members_.push_back(member);
  }
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Team::stop() {
  job_ = nullptr;
  for (Member *member : members_) offer(*member);
  for (Member *member : members_) pthread_join(member->thread, nullptr);
}

void Team::offer(Member &member) {
  if (member.state.exchange(OFFERED) == ASLEEP) futex(member.state, FUTEX_WAKE_PRIVATE, 1);
}

void Team::run(int shares, Job job, const void *closure, bool patient) {
  if (shares <= 1) return job(closure, 0);
  start();
  int helpers = std::min<int>(shares - 1, members_.size());
  job_ = job, closure_ = closure, unfinished_ = helpers;
  for (int at = 0; at < helpers; at++) offer(*members_[at]);
  if (patient)  // start together, so that a race between gangs does race
    for (int at = 0; at < helpers; at++) spin_until([&] { return members_[at]->state != OFFERED; });
  job(closure, 0);
  for (int share = helpers + 1; share < shares; share++) job(closure, share);
  for (int at = 0; at < helpers && !patient; at++) {
    int state = OFFERED;
    if (members_[at]->state == OFFERED && members_[at]->state.compare_exchange_strong(state, IDLE))
      job(closure, at + 1), --unfinished_;
  }
  if (spin_until([&] { return unfinished_ == 0; })) return;
  leader_asleep_ = true;
  for (int left; (left = unfinished_) != 0;) futex(unfinished_, FUTEX_WAIT_PRIVATE, left);
  leader_asleep_ = false;
}

}  // namespace acc
