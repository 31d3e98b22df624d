// Under `--check`: what copies and launches do to the state of each mapped byte.
#include "../core/heap.h"
#include "watch.h"

namespace acc::watch {

Device *tracker;
unsigned generation = 1, departed;

std::map<uintptr_t, Elements *> &tracked() {
  static auto &all = *new std::map<uintptr_t, Elements *>;
  return all;
}

char *spare_memory(Device &device, Queue &queue, size_t bytes) {
  size_t free = bytes > MIB ? device.free_memory() : device.memory_limit - device.in_use;
  return bytes <= free / 3 ? device.allocate_own(queue, bytes, nullptr) : nullptr;
}

void read_back(Device &device, Queue &queue, void *host, const char *from, size_t bytes) {
  device.move(queue, TO_HOST, Section(address(host), Range::of(host, bytes)),
              const_cast<char *>(from), {nullptr, "checks"});
  device.finish(queue);
}

Elements::Elements(Device &device, Block &block)
    : described(block),
      host(block.host),
      block(&block),
      name(block.name),
      mapped(block.place),
      device_(device),
      states_(host.size(), UNSET),
      chunks_((host.size() + CHUNK - 1) / CHUNK, CHANGED),
      seen_(host.size()) {}

Elements::Elements(const Elements &whole, Range part)
    : described(whole.described),
      host(part),
      block(nullptr),
      name(whole.name),
      mapped(whole.mapped),
      unmapped(whole.unmapped),
      writers(whole.writers),
      device_(whole.device_),
      chunks_((host.size() + CHUNK - 1) / CHUNK, IN_STEP) {
  size_t first = part.first - whole.host.first, last = first + part.size();
  states_.assign(whole.states_.begin() + first, whole.states_.begin() + last);
  seen_.assign(whole.seen_.begin() + first, whole.seen_.begin() + last);
  heap::watch(host.first), departed++;
}

Elements::~Elements() {
  if (!block) heap::unwatch(host.first), departed--;
  free_device_tables();
}

void Elements::free_device_tables() {
  for (char *table : {device_states_, device_readers_})
    if (table) device_.deallocate_own(table, host.size(), nullptr);
  device_states_ = device_readers_ = nullptr;
}

bool Elements::followed() const { return !lost_ && !(block && block->freed_by); }

bool Elements::exported() const { return block && block->escaped && device_.addresses_exported; }

bool Elements::has_faults(Range range) const {
  auto first = states_.begin() + (range.first - host.first);
  return std::any_of(first, first + range.size(), [](unsigned char byte) { return byte != SAME; });
}

Range Elements::chunk_range(size_t chunk) const {
  return host.clip({host.first + chunk * CHUNK, host.first + (chunk + 1) * CHUNK});
}

unsigned char *Elements::states(Range range, Chunk becomes) {
  size_t first = range.first - host.first, last = range.last - host.first;
  for (size_t chunk = first / CHUNK; chunk * CHUNK < last; chunk++) {
    if (chunks_[chunk] == ON_DEVICE) {
      device_.bind();
      read_back(device_, device_.sync_queue, &states_[chunk * CHUNK],
                device_states_ + chunk * CHUNK, chunk_range(chunk).size());
    }
    chunks_[chunk] = std::max(chunks_[chunk], becomes);
  }
  return &states_[first];
}

void Elements::set(Range range, State state, int writer) {
  if (range.empty()) return;
  memset(states(range, state == HOST_NEWER ? HOST_WROTE : CHANGED), writer << STATE_BITS | state,
         range.size());
  if (state == SAME && block)
    memcpy(&seen_[range.first - host.first], pointer_to(range.first), range.size());
}

// A byte that is as it was may have been written all the same, so it is not known to be stale.
void Elements::note_changes(Range range, const std::string &before, const std::string &after,
                            int writer) {
  unsigned char *state = states(range, CHANGED);
  for (size_t at = 0; at < range.size(); at++)
    if (before[at] != after[at]) state[at] = writer << STATE_BITS | DEVICE_NEWER;
    else if (is_stale_on_device(state[at]) || kind_of(state[at]) == RESET) state[at] = SAME;
}

// A copy that is newer, but has the same bytes as the other, misleads nobody.
void Elements::forget_equal(Range range, State newer) {
  unsigned char *state = states(range, IN_STEP);
  auto is_newer = [&](unsigned char byte) { return (byte & STATE_MASK) == newer; };
  if (std::none_of(state, state + range.size(), is_newer)) return;
  std::vector<char> there(range.size());
  device_.bind();
  read_back(device_, device_.sync_queue, there.data(), block->translate(range.first), range.size());
  const char *here =
      newer == HOST_NEWER ? pointer_to(range.first) : &seen_[range.first - host.first];
  for (size_t at = 0; at < range.size(); at++)
    if (is_newer(state[at]) && there[at] == here[at]) state[at] = SAME;
}

// A library may have given the device's bytes new values, over whatever they had.
void Elements::forget_exported(Range range) {
  unsigned char *state = states(range, CHANGED);
  std::replace_if(state, state + range.size(), is_stale_on_device, SAME);
}

// What `scanf` or Fortran's `read` has written shows only as a change of the host's bytes.
// A copy to the host changes them too, but then they equal the device's.
void Elements::note_library_writes(Range range) {
  const char *now = pointer_to(range.first), *then = &seen_[range.first - host.first];
  if (gets_late_copies_ || memcmp(now, then, range.size()) == 0) return;
  unsigned char *state = states(range, HOST_WROTE);
  for (size_t at = 0; at < range.size(); at++)
    if (now[at] != then[at] && kind_of(state[at]) == SAME) state[at] = HOST_NEWER;
  forget_attached(range);
}

int Elements::number_of(Writer writer) {
  constexpr size_t MOST = 1 << (8 - STATE_BITS), MOST_QUEUED = MOST - 8;
  if (!writer.queue || writer.queue->synchronous() || writers.size() >= MOST_QUEUED) {
    writer.queue = nullptr;
    for (size_t at = 1; at < writers.size(); at++)
      if (writers[at].place == writer.place && writers[at].lost_at == writer.lost_at &&
          writers[at].only_zeroes == writer.only_zeroes && !writers[at].queue)
        return at;
  }
  if (writers.size() == MOST) return 0;
  writers.push_back(writer);
  return writers.size() - 1;
}

unsigned Elements::unordered_before(const Queue &queue, const std::vector<Writer> &work) const {
  unsigned bits = 0;
  for (size_t at = 1; at < work.size() && !device_.streams_exported; at++)
    if (work[at].queue && !queue.follows({work[at].queue, work[at].step})) bits |= 1u << at;
  return bits;
}

void Elements::copied(Region &region, const Section &section, Direction direction) {
  Queue &queue = *region.queue;
  unsigned unordered = unordered_before(queue, writers), met = 0;
  int writer = direction == TO_DEVICE ? number_of({region.place, &queue, queue.issued}) : 0;
  section.for_each_run([&](Range run) {
    unsigned char *state = states(run, CHANGED);
    for (size_t at = 0; unordered && at < run.size(); at++) met |= 1u << (state[at] >> STATE_BITS);
    auto is_news = [](unsigned char byte) { return kind_of(byte) == HOST_NEWER; };
    char *seen = &seen_[run.first - host.first];
    if (direction == TO_DEVICE) memcpy(seen, pointer_to(run.first), run.size());
    else if (std::any_of(state, state + run.size(), is_news))
      read_back(device_, queue, seen, block->translate(run.first), run.size());
    for (size_t at = 0, same; at < run.size(); at = same) {
      for (same = at; same < run.size() && state[same] == state[at];) same++;
      memset(state + at, after_copy(state[at], direction, region.place, writer), same - at);
    }
  });
  if ((met &= unordered) && first_time(region.place, "async-hazard", name)) {
    const Writer &earlier = writers[__builtin_ctz(met)];
    unordered_with(earlier, region, name, *name ? name : described.section)
        .flag("writes", direction == TO_DEVICE)
        .flag("earlier_writes", true)
        .give();
  }
  gets_late_copies_ |= direction == TO_HOST && !queue.synchronous();
  if (queue.synchronous() || !section.dense() || described.estimated) return;
  auto ended = [](const Access &copy) { return copy.step <= copy.queue->known; };
  auto &copies = copies_under_way_;
  copies.erase(std::remove_if(copies.begin(), copies.end(), ended), copies.end());
  if (copies.size() < 64)
    copies.push_back({section.span, section.span, direction == TO_HOST ? ACC_WRITES : ACC_READS,
                      region.place, 0, &queue, queue.issued});
}

void Elements::zeroed(Region &region, Range range) {
  Writer writer = {region.place};
  writer.only_zeroes = true;
  set(range, DEVICE_NEWER, number_of(writer));
  memcpy(&seen_[range.first - host.first], pointer_to(range.first), range.size());
}

void Elements::before_launch(Queue &queue, Area &area, const acc_place *kernel,
                             const char *writes_as) {
  if (!device_states_ && !(device_states_ = spare_memory(device_, queue, host.size()))) {
    lost_ = true;
    return report_unchecked(mapped, name, "stale and uninitialized values", NO_ROOM);
  }
  // A large block is compared ever more rarely, since that may take longer than its kernels.
  bool compares = __builtin_popcountll(++launches_) == 1 || host.size() <= MIB;
  for (size_t chunk = 0; chunk < chunks_.size(); chunk++) {
    Range range = chunk_range(chunk);
    if (compares && !exported()) note_library_writes(range);
    if (exported()) forget_exported(range);
    else if (chunks_[chunk] == HOST_WROTE) forget_equal(range, HOST_NEWER);
    if (chunks_[chunk] >= CHANGED) {
      device_.send_now(queue, device_states_ + chunk * CHUNK, &states_[chunk * CHUNK],
                       range.size());
      memcpy(&seen_[chunk * CHUNK], pointer_to(range.first), range.size());
    }
  }
  std::fill(chunks_.begin(), chunks_.end(), ON_DEVICE);
  area.states = reinterpret_cast<unsigned char *>(device_states_);
  area.unordered = unordered_before(queue, writers);
  area.writer = writes_as ? number_of({kernel, &queue, queue.issued + 1, writes_as}) : 0;
  follow_readers(queue, area, kernel);
}

// The numbers start afresh when the host has waited for all. Beyond the last, reads go unmarked.
void Elements::follow_readers(Queue &queue, Area &area, const acc_place *kernel) {
  constexpr size_t MOST = 8 * sizeof area.unordered_readers;
  auto has_ended = [](const Writer &reader) { return reader.step <= reader.queue->known; };
  if (std::all_of(readers.begin() + 1, readers.end(), has_ended)) {
    readers.resize(1);
    if (queue.synchronous()) return;
    if (!device_readers_ && !(device_readers_ = spare_memory(device_, queue, host.size()))) return;
    device_.fill(queue, device_readers_, host.size(), 0), device_.issue(queue);
  }
  area.readers = reinterpret_cast<unsigned char *>(device_readers_);
  area.unordered_readers = unordered_before(queue, readers);
  if (queue.synchronous() || readers.size() == MOST) return;
  area.reader = readers.size();
  readers.push_back({kernel, &queue, queue.issued + 1});
}

bool Elements::is_poisoned(Queue &queue, Range range) {
  std::string there(range.size(), 0);
  read_back(device_, queue, there.data(), block->translate(range.first), range.size());
  return is_poison(there.data(), range.size());
}

void Elements::check_scalar(Region &region, Range range, const char *variable, int line) {
  if (!followed() || !host.holds(range)) return;
  if (exported()) forget_exported(range);
  else note_library_writes(range);
  forget_equal(range, HOST_NEWER);
  const unsigned char *first = states(range, IN_STEP), *last = first + range.size();
  const unsigned char *wrong = std::find_if(first, last, is_stale_on_device);
  bool may_be_unset = kind_of(*first) == UNSET || kind_of(*first) == GARBAGE;
  if (wrong == last && may_be_unset && is_poisoned(*region.queue, range)) wrong = first;
  if (wrong == last || !is_first_to_read(*wrong, region.place)) return;
  Diagnostic found = wrong_value(*wrong, false, region.place, variable).at(line);
  found.with("element", variable).place("before", mapped == region.place ? nullptr : region.place);
  found.give();
}

bool Elements::leave_device(const acc_place *place) {
  bool wrong = false;
  if (!followed()) return false;
  for (size_t chunk = 0; chunk < chunks_.size(); chunk++) {
    forget_equal(chunk_range(chunk), DEVICE_NEWER);
    for (size_t at = chunk * CHUNK, end = at + chunk_range(chunk).size(); at < end; at++) {
      int state = states_[at] & STATE_MASK;
      if (state == DEVICE_NEWER || state == GARBAGE || is_lost(state)) wrong = true;
      else states_[at] = SAME;
    }
  }
  if (!wrong && copies_under_way_.empty()) return false;
  free_device_tables();
  block = nullptr, unmapped = place;
  heap::watch(host.first), departed++;
  return true;
}

void drop_departed(Range range, Elements *heir) {
  auto &all = tracked();
  auto at = all.upper_bound(range.first);
  if (at != all.begin()) --at;
  while (at != all.end() && at->first < range.last) {
    Elements *old = at->second;
    if (old->block || !old->host.overlaps(range)) {
      ++at;
      continue;
    }
    at = all.erase(at);
    if (heir) heir->inherit(*old);
    Range before = {old->host.first, range.first}, after = {range.last, old->host.last};
    for (Range rest : {before, after})
      if (heir && !rest.empty() && old->has_faults(rest))
        all[rest.first] = new Elements(*old, rest);
    delete old;
  }
}

Elements *elements_of(Device &device, const Block &block) {
  if (&device != tracker) return nullptr;
  auto found = tracked().find(block.host.first);
  return found != tracked().end() && found->second->block == &block ? found->second : nullptr;
}

// An estimated block may cover other variables, whose faults are not its array's.
static void keep_departed_of_array(const Block &block) {
  auto &all = tracked();
  auto next = all.upper_bound(block.base);
  const Elements *own = next == all.begin() ? nullptr : std::prev(next)->second;
  bool has_own =
      own && !own->block && own->host.holds(block.base) && own->host.overlaps(block.host);
  if (!has_own) return drop_departed(block.host);
  for (Range other : {Range{block.host.first, own->host.first}, {own->host.last, block.host.last}})
    if (!other.empty()) drop_departed(other);
}

void mapped(Device &device, Block &block) {
  if (program.check != ACC_CHECK_ALL || block.borrowed || block.host.empty()) return;
  Device *first = nullptr;
  __atomic_compare_exchange_n(&tracker, &first, &device, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  if (&device != tracker)
    return report_unchecked(block.place, block.name, "stale and uninitialized values",
                            "only the first device that a program uses is followed");
  host::Doing checking(host::CHECKS);
  if (block.estimated) keep_departed_of_array(block);
  bool fits = block.host.size() <= MIB || device.in_use <= usable_memory() / 6;
  Elements *elements = fits ? new Elements(device, block) : nullptr;
  drop_departed(block.host, elements);
  if (!fits)
    return report_unchecked(block.place, block.name, "stale and uninitialized values", NO_ROOM);
  tracked()[block.host.first] = elements;
  __atomic_add_fetch(&generation, 1, __ATOMIC_RELEASE);
}

void copying(Region &region, Block &block, const Section &section, Direction direction) {
  if (Elements *elements = elements_of(*region.device, block); elements && elements->followed())
    host::Doing(host::CHECKS), elements->copying(section, direction);
}

void copied(Region &region, Block &block, const Section &section, Direction direction) {
  if (Elements *elements = elements_of(*region.device, block); elements && elements->followed())
    host::Doing(host::CHECKS), elements->copied(region, section, direction);
}

void zeroed(Region &region, Block &block, Range range) {
  if (Elements *elements = elements_of(*region.device, block); elements && elements->followed())
    host::Doing(host::CHECKS), elements->zeroed(region, range);
}

void taking(Region &region, const acc_use &use, Range range, bool writes) {
  if (region.device != tracker) return;
  auto next = tracked().upper_bound(range.first);
  Elements *elements = next == tracked().begin() ? nullptr : std::prev(next)->second;
  if (!elements || !elements->followed() || !elements->host.holds(range)) return;
  if (use.flags & ACC_READS_FIRST) elements->check_taken(region, use, range);
  if (writes) elements->set(range, SAME);
}

void unmapping(Device &device, Block &block, const acc_place *place) {
  Elements *elements = elements_of(device, block);
  if (!elements) return;
  host::Doing checking(host::CHECKS);
  if (!(place && elements->leave_device(place))) tracked().erase(block.host.first), delete elements;
}

}  // namespace acc::watch
