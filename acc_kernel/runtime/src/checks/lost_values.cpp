// Under `--check`: values that are lost because a copy overwrites them, or their block ends.
//
// After `a[0] = 1` on the host and then `update self(a)`, both copies agree and both are wrong. The
// bytes get a state that says so, and whichever side reads them next is told.
#include "checks.h"
#include "watch.h"

namespace acc::watch {

// A library that we cannot see may have written some of these bytes, and then perhaps all.
void Elements::forget_rewritten(Range range) {
  unsigned char *state = states(range, CHANGED);
  const char *now = pointer_to(range.first), *then = &seen_[range.first - host.first];
  auto is_old = [](unsigned char byte) { return is_lost(byte) || kind_of(byte) == DEVICE_NEWER; };
  bool rewritten = false;
  for (size_t at = 0; at < range.size(); at++)
    rewritten |= is_old(state[at]) && now[at] != then[at];
  if (rewritten) std::replace_if(state, state + range.size(), is_old, SAME);
}

void Elements::copying(const Section &section, Direction direction) {
  sends_news_ = false;
  section.for_each_run([&](Range run) {
    if (direction == TO_HOST && exported()) forget_exported(run);
    if (direction == TO_DEVICE) forget_rewritten(run);
    else forget_attached(run), forget_equal(run, HOST_NEWER);
    unsigned char *state = states(run, CHANGED);
    auto is_news = [](unsigned char byte) { return kind_of(byte) == HOST_NEWER; };
    if (direction == TO_HOST) return;
    sends_news_ |= std::any_of(state, state + run.size(), is_news);
    forget_equal(run, DEVICE_NEWER);
  });
}

// An attached pointer rightly has two values, and no copy moves it.
void Elements::forget_attached(Range range) {
  auto &all = device_.table.attachments;
  for (auto at = all.lower_bound(range.first); at != all.end() && at->first < range.last; ++at)
    set(host.clip(Range::of(pointer_to(at->first), at->second.size)), SAME);
}

unsigned char Elements::after_copy(unsigned char state, Direction direction, const acc_place *copy,
                                   int sender) {
  auto lost = [&](State kind) {
    Writer writer = writers[state >> STATE_BITS];
    writer.queue = nullptr, writer.lost_at = copy;
    return number_of(writer) << STATE_BITS | kind;
  };
  State kind = kind_of(state);
  if (is_lost(state) || kind == GARBAGE) return state;
  bool is_result = kind == DEVICE_NEWER && !writers[state >> STATE_BITS].only_zeroes;
  if (direction == TO_DEVICE)
    return is_result ? lost(sends_news_ ? DEVICE_LOST : RESET) : sender << STATE_BITS | SAME;
  if (kind == UNSET) return number_of({mapped, nullptr, 0, name}) << STATE_BITS | GARBAGE;
  return kind == HOST_NEWER ? lost(HOST_LOST) : state - kind + SAME;
}

void Elements::inherit(Elements &departed) {
  Range shared = host.clip(departed.host);
  departed.forget_rewritten(shared);
  const unsigned char *theirs = departed.states(shared, IN_STEP);
  unsigned char *own = states(shared, CHANGED), last = SAME, becomes = UNSET;
  for (size_t at = 0; at < shared.size(); own[at++] = becomes) {
    if (theirs[at] == last) continue;
    State kind = kind_of(last = theirs[at]);
    Writer writer = departed.writers[last >> STATE_BITS];
    writer.queue = nullptr;
    if (kind == DEVICE_NEWER)
      kind = DEVICE_LOST, writer.lost_at = departed.unmapped, writer.dropped = departed.name;
    becomes = kind == SAME ? UNSET : number_of(writer) << STATE_BITS | kind;
  }
  memcpy(&seen_[shared.first - host.first], pointer_to(shared.first), shared.size());
}

Diagnostic Elements::wrong_value(unsigned char state, bool on_host, const acc_place *here,
                                 const char *variable) const {
  const Writer &writer = writers[state >> STATE_BITS];
  const char *kind = block ? checks::unset_kind(*block) : "";
  if (kind_of(state) == GARBAGE) kind = on_host ? "unset-on-host" : "unset-on-device";
  else if (kind_of(state) == HOST_NEWER) kind = "stale-device";
  else if (kind_of(state) == HOST_LOST) kind = "host-write-lost";
  else if (kind_of(state) == DEVICE_NEWER || (writer.dropped && on_host)) kind = "stale-host";
  else if (is_lost(state)) kind = writer.dropped ? "results-dropped" : "device-write-lost";
  Diagnostic found(kind, here, variable);
  found.about(described).flag("host", on_host).flag("named", *name);
  if (kind_of(state) == GARBAGE && writer.place)
    return found.place("mapped", writer.place).with("mapped_name", writer.name);
  if (kind_of(state) == UNSET) return found;
  auto is_kernel = [](const Writer &each) { return *each.name != 0; };
  found.flag("kernels_write", std::any_of(writers.begin(), writers.end(), is_kernel));
  found.place("writer", writer.place).with("writer_name", writer.name);
  if (writer.dropped)
    return found.place("unmapped", writer.lost_at).with("unmapped_name", writer.dropped);
  if (writer.lost_at) return found.place("copy", writer.lost_at);
  return block ? found.place("uncopied", block->uncopied)
               : found.place("unmapped", unmapped).with("unmapped_name", name);
}

void Elements::check_taken(const Region &region, const acc_use &use, Range range) {
  if (block) forget_equal(range, DEVICE_NEWER);
  forget_rewritten(range);
  const unsigned char *first = states(range, IN_STEP), *last = first + range.size();
  auto is_wrong = [&](unsigned char byte) {
    if (kind_of(byte) == GARBAGE) return is_poison(pointer_to(range.first), range.size());
    return kind_of(byte) == DEVICE_NEWER || is_lost(byte);
  };
  const unsigned char *wrong = std::find_if(first, last, is_wrong);
  if (wrong == last || !is_first_to_read(*wrong, region.place)) return;
  Diagnostic found = wrong_value(*wrong, false, region.place, use.name);
  if (kind_of(*wrong) == DEVICE_NEWER && !block) found.with("kind", "results-dropped");
  found.with("element", use.name).place("before", block ? region.place : nullptr).give();
}

bool Elements::is_first_to_read(unsigned char state, const acc_place *reader) const {
  const acc_place *writer = writers[state >> STATE_BITS].place;
  switch (kind_of(state)) {
    case UNSET: return first_time(mapped, "uninitialized-device", name);
    case GARBAGE:
      return first_time(writer ? writer : mapped, "uninitialized-device",
                        writer ? writers[state >> STATE_BITS].name : name);
    case HOST_NEWER: return first_time(reader, "stale-device", name);
    default: return first_time(writer ? writer : mapped, "stale-host", name);
  }
}

}  // namespace acc::watch
