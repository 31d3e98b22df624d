// A kernel that reads an unset bound may run for hours, and be stopped before it ends. So a thread
// tells what a long launch on the CPU has found so far.
#include <signal.h>
#include <unistd.h>

#include <utility>

#include "watch.h"

namespace acc::watch {
namespace {

// Well within the two seconds of a second look.
constexpr useconds_t PERIOD = 200'000;

struct Running {
  Mutex mutex;
  std::map<const LongLaunch *, bool> is_long;  // whether it was there a period ago
};

Running &running() {
  static auto &all = *new Running;
  return all;
}

void *tell_periodically(void *) {
  for (;; usleep(PERIOD)) {
    Locked locked(running().mutex);
    for (auto &[launch, is_long] : running().is_long)
      if (std::exchange(is_long, true)) launch->tell();
  }
}

// The program's signals are to go to its own threads.
bool start_thread() {
  sigset_t all, before;
  sigfillset(&all), pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  bool started = pthread_create(&thread, nullptr, tell_periodically, nullptr) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return started;
}

}  // namespace

LongLaunch::LongLaunch(std::function<void()> tell) : tell(std::move(tell)) {
  if (program.device == ACC_GPU || program.check != ACC_CHECK_ALL) return;
  [[maybe_unused]] static bool started = start_thread();
  Locked locked(running().mutex);
  running().is_long[this] = false;
}

LongLaunch::~LongLaunch() {
  Locked locked(running().mutex);
  running().is_long.erase(this);
}

}  // namespace acc::watch
