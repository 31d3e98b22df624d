#include "host_time.h"

#include "trace.h"

namespace acc::host {

__thread bool is_followed;

namespace {

Stopwatch *stopwatch;
Time last_turn;

// A shorter cost could not be seen on the timeline, and would only take the room of other bars.
constexpr Time SHORTEST_BAR = 500 * MICROSECOND;

void draw(Activity cost, Time start, Time end) {
  static const char *const names[] = {"allocation", "pinning", "page faults", "checks"};
  if (cost >= ALLOCATION && end - start >= SHORTEST_BAR)
    trace::bar(trace::row(trace::WAIT, nullptr, names[cost - ALLOCATION]), start, end, ACC_SYNC);
}

}  // namespace

Activity turn_to(Activity activity) {
  if (!is_followed) return OWN_CODE;
  auto before = Activity(stopwatch->activity % ACTIVITIES);
  if (activity == before) return before;
  Time time = now();
  stopwatch->spent[before] += time - last_turn;
  draw(before, last_turn, time);
  stopwatch->activity = activity, last_turn = time;
  return before;
}

Time named_costs() {
  Time total = 0;
  for (int cost = START_UP; is_followed && cost < ACTIVITIES; cost++)
    total += stopwatch->spent[cost];
  return total;
}

void reassign(Time time, Activity activity) {
  if (!is_followed) return;
  draw(activity, last_turn, last_turn + time);
  stopwatch->spent[activity] += time, last_turn += time;
}

void stop() {
  turn_to(OWN_CODE);
  stop_sampling();
  is_followed = false;
}

}  // namespace acc::host

void acc_rt_profile(const void *main) {
  using namespace acc;
  using namespace host;
  trace::open();
  if (!trace::recorded) return;
  stopwatch = &trace::stopwatch();
  stopwatch->activity = START_UP, last_turn = trace::began();
  is_followed = true;
  start_sampling(main, *stopwatch);
  turn_to(OWN_CODE);
}
