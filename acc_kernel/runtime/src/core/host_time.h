// What the program's first thread spends its time on.
//
// A stopwatch gives every moment to one activity, so that their times add up to the run's. Which of
// the program's own lines the thread is on is sampled instead, by sampler.cpp.
#pragma once

#include "base.h"

namespace acc::host {

// execution/samples.py has the same list. DIRECTIVES includes waiting for the device, and those
// after it are the costs that the report names.
enum Activity {
  OWN_CODE,
  DIRECTIVES,
  START_UP,
  ALLOCATION,
  PINNING,
  PAGE_FAULTS,
  CHECKS,
  ACTIVITIES
};

// Part of the trace.
struct Stopwatch {
  Time spent[ACTIVITIES];
  int64_t activity;  // which has been going on since the times above add up to
  Time processor;    // for how long the thread has run, in any activity
  Time queued;       // and for how long it could have, had there been a free processor
};

// Whether this is the thread that is timed. On any other, what follows does nothing.
extern __thread bool is_followed __attribute__((tls_model("initial-exec")));

// Gives the activity until now.
Activity turn_to(Activity);
// The time in the named costs so far, which a copy must not count as its own.
Time named_costs();
// So much of the present activity's time was really another's.
void reassign(Time, Activity);
// Ends the stopwatch and the sampling. Twice does no harm.
void stop();

class Doing {
 public:
  explicit Doing(Activity activity) : before_(turn_to(activity)) {}
  Doing(const Doing &) = delete;
  ~Doing() { turn_to(before_); }

 private:
  Activity before_;
};

// ---- sampler.cpp ----
void start_sampling(const void *main, Stopwatch &);
void stop_sampling();

}  // namespace acc::host
