// Launching a kernel's checked version, with the shadow memory that it needs.
#include "../core/heap.h"
#include "watch.h"

namespace acc::watch {
namespace {

bool is_listed(const char *const *names, const char *name) {
  while (*names && strcmp(*names, name) != 0) names++;
  return *names;
}

const Use *use_named(const Region &region, const char *name) {
  for (size_t at = region.uses.size(); name && at-- > 0;)
    if (strcmp(region.uses[at].use->name, name) == 0) return &region.uses[at];
  return nullptr;
}

// Two names for the same memory, which the analysis took for different. The reader of the trace
// analyses the region again with what is said here, and makes a race of it or drops it.
// A small launch may have no race where a larger one has, so it is told again as the overlap
// doubles.
void look_for_aliases(const Region &region, const acc_kernel &kernel, acc_watched &watched,
                      const long long *sizes) {
  long long known = watched.overlapped;
  auto share = [&](const Use &a, const Use &b) {
    auto own = [](const Use &use) {
      if (use.has_certain) return use.certain();
      return use.is_estimate() || use.range.empty() ? Range{use.base, use.base + 1} : use.range;
    };
    long long bytes = a.use != b.use && own(a).overlaps(own(b)) ? own(a).clip(own(b)).size() : 0;
    return bytes >= 2 * known ? bytes : 0;
  };
  bool any = false;
  for (const Use &a : region.uses)
    for (const Use &b : region.uses) any |= (a.flags & ACC_WRITES) && share(a, b);
  for (const char *const *pair = watched.aliases; any && *pair; pair += 2) {
    const Use *a = use_named(region, pair[0]), *b = use_named(region, pair[1]);
    if (!a || !b || !share(*a, *b)) continue;
    watched.overlapped = std::max(watched.overlapped, share(*a, *b));
    Diagnostic note("alias", kernel.place, pair[0]);
    if (a->layout == b->layout)
      note.with("symbol", watched.region).with("bytes", b->base - a->base);
    for (int at = 0; watched.sizes[at]; at++)
      note.with(std::string("size.") + watched.sizes[at], sizes[at]);
    note.with("alias", pair[1]).give("note");
  }
}

class Shadow {
 public:
  Shadow(Region &region, const acc_kernel &kernel, const acc_watched &watched)
      : region_(region),
        device_(*region.device),
        queue_(*region.queue),
        kernel_(kernel),
        watched_(watched) {}

  ~Shadow() {
    for (Range memory : borrowed_)
      device_.deallocate_own(pointer_to(memory.first), memory.size(), &queue_);
  }

  // What the kernel's `checker` is to point to.
  char *prepare(const acc_shape &shape, bool in_order) {
    nests_.assign(watched_.nests, watched_.nests + watched_.nest_count);
    for (acc_nest &nest : nests_)
      if (in_order) nest.parallel = nest.gang = 0;
    find_areas();
    launch_.granule_bits = __builtin_ctz(watched_.granule);
    launch_.tag_bits = 32 - __builtin_clz(watched_.site_count * watched_.nest_count | 1);
    launch_.nest_count = watched_.nest_count, launch_.area_count = areas_.size();
    launch_.gangs_run_free =
        watched_.gangs_run_free && shape.gangs[0] * shape.gangs[1] * shape.gangs[2] > 1;
    add_cells();
    add_states();
    for (int at = 0; at < watched_.site_count; at++) {
      const acc_site &site = watched_.sites[at];
      const Use *use = use_named(region_, site.use);
      int area = use && use->block ? area_of(*use) : -1;
      sites_.push_back({site.flags, site.value, site.varies, site.floor, area, {}});
      launch_.has_readers |= !(site.flags & ACC_SITE_WRITES) && may_race(area);
      bool may_be_unknown = (site.flags & ACC_SITE_DOUBTED) && area < 0 && !launch_.bounded;
      if (((site.flags & (ACC_SITE_PRIVATE | ACC_SITE_CARRIED)) || may_be_unknown) &&
          !launch_.hashed_cells)
        launch_.hashed_cells =
            reinterpret_cast<HashedCell *>(zeros(sizeof(HashedCell) << HASHED_CELL_BITS));
    }
    return send();
  }

  void conclude() {
    read_back(device_, queue_, image_.data(), there_, sizeof launch_ + size_of(sites_));
    mark_unseen_writes();
    tell(image_.data());
  }

  // Only on the CPU, whose memory can be read while the kernel runs.
  void tell_so_far() { tell(there_); }

 private:
  void tell(const char *tables) {
    memcpy(&launch_, tables, sizeof launch_);
    memcpy(sites_.data(), tables + sizeof launch_, size_of(sites_));
    launch_.areas = areas_.data(), launch_.nests = watched_.nests;
    if (launch_.gaps & LARGE_ITERATION && *watched_.doubtful)
      report_unchecked(kernel_.place, "", "races in some iterations",
                       "they are too many, too deep, or repeated by a `goto`");
    if (launch_.gaps & TABLE_FULL) report_unchecked(kernel_.place, "", "races", NO_ROOM);
    Launched launched = {region_, kernel_, watched_, launch_, blocks_};
    // A read that comes too early also finds the wrong value, which is no second fault.
    // A stray access ends the program, and comes last: a wrong subscript may be why it strayed.
    bool early = false;
    for (Fault fault : {RACE, UNORDERED, OVERTAKES_READ, READS_STALE, READS_UNSET, STRAY})
      for (size_t site = 0; site < sites_.size(); site++) {
        const Finding &finding = sites_[site].findings[fault];
        if (!finding.found || (early && (fault == READS_STALE || fault == READS_UNSET))) continue;
        early |= fault == RACE;
        report(launched, site, fault, finding);
      }
  }

  template <class T> static size_t size_of(const std::vector<T> &items) {
    return items.size() * sizeof(T);
  }

  // Every block, the program's own device memory, and what is used as it is.
  void find_areas() {
    std::map<uintptr_t, std::pair<uintptr_t, Block *>> found;
    auto add = [&](Range range, Block *block) {
      auto next = found.lower_bound(range.last);
      bool taken = next != found.begin() && std::prev(next)->second.first > range.first;
      if (!range.empty() && !taken) found[range.first] = {range.last, block};
    };
    for (auto &[start, block] : device_.program_allocations) add(block.host, nullptr);
    for (Block *block : device_.table.within(EVERYWHERE))
      add(Range::of(block->device, block->host.size()), block);
    for (Range range : heap::managed_allocations()) add(range, nullptr);
    launch_.bounded = region_.maps() && !device_.addresses_exported && !device_.kernels_allocate &&
                      !kernel_.needs_heap;
    for (const Use &use : region_.uses) {
      if (use.block || !use.base) continue;
      if (!region_.maps()) add(heap::allocation_around(use.base), nullptr);
      add(use.range, nullptr);
      launch_.bounded &= heap::is_managed(pointer_to(use.base));
    }
    for (auto [first, rest] : found) {
      areas_.push_back({pointer_to(first), pointer_to(rest.first)});
      blocks_.push_back(rest.second);
    }
  }

  int area_of(const Use &use) const {
    char *inside =
        use.block ? use.block->device : pointer_to(use.range.empty() ? use.base : use.range.first);
    auto after = std::partition_point(areas_.begin(), areas_.end(),
                                      [&](const Area &area) { return area.first <= inside; });
    return after != areas_.begin() && inside < after[-1].last ? after - areas_.begin() - 1 : -1;
  }

  bool may_race(int area) const { return area < 0 || areas_[area].cells; }

  char *zeros(size_t bytes) {
    char *memory = spare_memory(device_, queue_, bytes);
    if (!memory) return nullptr;
    borrowed_.push_back(Range::of(memory, bytes));
    device_.fill(queue_, memory, bytes, 0), device_.issue(queue_);
    return memory;
  }

  // One allocation has them all, since a table of pointers may bring thousands of areas.
  void add_cells() {
    std::vector<size_t> counts(areas_.size());
    auto want = [&](size_t at) {
      counts[at] = ((areas_[at].last - areas_[at].first) >> launch_.granule_bits) + 1;
    };
    const char *name = "";
    for (const Use &use : region_.uses)
      if (int at = area_of(use); at >= 0 && is_listed(watched_.doubtful, use.use->name))
        want(at), name = use.use->name;
    for (size_t at = 0; at < areas_.size() && is_listed(watched_.doubtful, "*"); at++)
      if (!blocks_[at] || blocks_[at]->escaped) want(at), name = "";
    size_t bytes = 0;
    for (size_t count : counts) bytes += count * sizeof(Cell);
    if (!bytes) return;
    char *memory = zeros(bytes);
    if (!memory) return report_unchecked(kernel_.place, name, "races", NO_ROOM);
    auto *next = reinterpret_cast<Cell *>(memory);
    for (size_t at = 0; at < areas_.size(); next += counts[at++])
      if (counts[at]) areas_[at].cells = next;
  }

  void add_states() {
    std::vector<int> flags(areas_.size());
    std::vector<const char *> names(areas_.size(), "");
    for (const Use &use : region_.uses) {
      int at = area_of(use);
      if (at < 0) continue;
      flags[at] |= use.flags | ACC_READS;
      if (use.flags & ACC_WRITES) names[at] = use.use->name;
      Elements *elements = use.block ? elements_of(device_, *use.block) : nullptr;
      bool is_input =
          (use.flags & ACC_READS_FIRST) || (use.flags & (ACC_READS | ACC_WRITES)) == ACC_READS;
      if (elements && is_input && is_scalar(use))
        elements->check_scalar(region_, use.range, use.use->name, use.use->line);
      if (elements && is_unseen(use) && !is_scalar(use)) unseen_before_[&use] = device_bytes(use);
      if (elements && is_unseen(use) && is_in_larger_block(use)) elements->set(use.range, SAME);
    }
    // An earlier kernel may have left any block's address in a pointer that this one follows.
    auto follows_pointer = [](const acc_site &site) {
      return !site.use && !(site.flags & (ACC_SITE_PRIVATE | ACC_SITE_CARRIED));
    };
    bool may_reach_any =
        std::any_of(watched_.sites, watched_.sites + watched_.site_count, follows_pointer);
    for (size_t at = 0; at < areas_.size(); at++) {
      Elements *elements = blocks_[at] ? elements_of(device_, *blocks_[at]) : nullptr;
      if (!elements || !elements->followed()) continue;
      if (blocks_[at]->escaped || may_reach_any) flags[at] |= ACC_WRITES;
      if (flags[at])
        elements->before_launch(queue_, areas_[at], kernel_.place,
                                flags[at] & ACC_WRITES ? names[at] : nullptr);
    }
    for (const Use &use : region_.uses)
      if (int at = area_of(use); at >= 0 && is_unseen(use) && !is_in_larger_block(use))
        areas_[at].states = nullptr;
  }

  bool is_unseen(const Use &use) const { return is_listed(watched_.unseen, use.use->name); }

  bool is_scalar(const Use &use) const {
    return use.range.size() <= size_t(use.use->element_size) &&
           (is_unseen(use) || is_listed(watched_.scalars, use.use->name));
  }

  // A reference may name one element of an array, whose other elements are still to be followed.
  bool is_in_larger_block(const Use &use) const {
    return is_scalar(use) && use.block && use.range.size() < use.block->host.size();
  }

  std::string device_bytes(const Use &use) {
    std::string there(use.range.size(), 0);
    read_back(device_, queue_, there.data(), use.block->translate(use.range.first), there.size());
    return there;
  }

  // A scalar that has a value is taken to have been written, and so is what has changed in an
  // array.
  void mark_unseen_writes() {
    for (const Use &use : region_.uses) {
      Elements *elements = use.block ? elements_of(device_, *use.block) : nullptr;
      if (!elements || !elements->followed() || !(use.flags & ACC_WRITES)) continue;
      int writer = areas_[area_of(use)].writer;
      if (unseen_before_.count(&use))
        elements->note_changes(use.range, unseen_before_[&use], device_bytes(use), writer);
      else if (is_scalar(use) && !elements->is_poisoned(queue_, use.range))
        elements->set(use.range, DEVICE_NEWER, writer);
    }
  }

  char *send() {
    auto append = [&](const void *start, size_t bytes) {
      size_t at = image_.size();
      image_.resize(round_up(at + bytes, 8));
      if (start) memcpy(&image_[at], start, bytes);
      return at;
    };
    append(nullptr, sizeof launch_);
    size_t sites = append(sites_.data(), size_of(sites_));
    size_t areas = append(areas_.data(), size_of(areas_));
    size_t nests = append(nests_.data(), size_of(nests_));
    size_t nowhere = round_up(append(nullptr, NOWHERE_BYTES + 16), 16);
    there_ = device_.allocate_own(queue_, image_.size(), kernel_.place);
    borrowed_.push_back(Range::of(there_, image_.size()));
    launch_.sites = reinterpret_cast<SiteState *>(there_ + sites);
    launch_.areas = reinterpret_cast<Area *>(there_ + areas);
    launch_.nests = reinterpret_cast<acc_nest *>(there_ + nests);
    launch_.nowhere = there_ + nowhere;
    memcpy(image_.data(), &launch_, sizeof launch_);
    device_.send_now(queue_, there_, image_.data(), image_.size());
    return there_;
  }

  Region &region_;
  Device &device_;
  Queue &queue_;
  const acc_kernel &kernel_;
  const acc_watched &watched_;
  Launch launch_ = {};
  std::vector<Area> areas_;
  std::vector<Block *> blocks_;
  std::vector<acc_nest> nests_;
  std::vector<SiteState> sites_;
  std::map<const Use *, std::string> unseen_before_;  // the device's bytes before the launch
  std::vector<char> image_;                           // of all the tables
  char *there_ = nullptr;
  std::vector<Range> borrowed_;
};

}  // namespace
}  // namespace acc::watch

void acc_rt_check_attached(acc_region *region, const acc_use *use, const char *variable,
                           const void *pointer, int certain) {
  using namespace acc;
  if (!region->maps() || program.managed) return;
  Device &device = *region->device;
  Locked locked(device.mutex);
  const Block *parent = device.table.around_device(pointer);
  if (!parent) return;
  uintptr_t on_host = parent->host.first + (address(pointer) - address(parent->device));
  if (device.table.attachments.count(on_host)) return;
  // A GPU's new memory holds zeros, or the addresses that an earlier block left there.
  void *target = nullptr;
  if (parent->escaped || parent->permanent || parent->defined.holds(on_host)) {
    watch::read_back(device, *region->queue, &target, static_cast<const char *>(pointer),
                     sizeof target);
    if (!target || device.reaches(target)) return;
    if (device.kernels_allocate && memcmp(&target, pointer_to(on_host), sizeof target)) return;
  }
  bool present = target && device.table.reached_from(address(target));
  bool rows = std::string(use->name).back() == ']';
  Diagnostic diagnostic("not-attached", region->place, variable);
  diagnostic.at(use->line).about(*parent).with("pointer", use->name).place("before", region->place);
  diagnostic.flag("present", present).flag(rows ? "rows" : present ? "attachable" : "absent", true);
  if (certain) diagnostic.stop();
  diagnostic.give();
}

void acc_rt_check_scalar(acc_region *region, const acc_use *use, const void *host,
                         int or_device_copy) {
  using namespace acc;
  if (!region->maps() || !host) return;
  Locked locked(region->device->mutex);
  Range range = Range::of(host, use->element_size);
  const Block *block = or_device_copy ? region->device->table.overlapping(range) : nullptr;
  if (!block) return watch::taking(*region, *use, range, false);
  if (watch::Elements *elements = watch::elements_of(*region->device, *block))
    elements->check_scalar(*region, range, use->name, use->line);
}

void acc_rt_launch_watched(acc_region *region, acc_kernel *kernel, const acc_shape *shape,
                           void *arguments, long long bytes, acc_watched *watched, int doubt,
                           const long long *sizes) {
  using namespace acc;
  if (!region->device) return;
  Locked locked(region->device->mutex);
  bool always = program.check == ACC_CHECK_ALL;
  if (!always && doubt == ACC_IN_ORDER)
    return acc_rt_launch(region, kernel, shape, arguments, bytes);
  if (!always) watch::look_for_aliases(*region, *kernel, *watched, sizes);
  acc_kernel *checked = watched->checked;
  if (!checked || !(always || (doubt && !watched->launched)))
    return acc_rt_launch(region, kernel, shape, arguments, bytes);
  if (!always)
    acc_rt_say(kernel->place, "checked", "note", nullptr,
               "This kernel's first launch was checked for races, which made it slower. "
               "`--no-check` leaves that out.");
  watched->launched = true;
  if (!checked->state)  // the profile counts both as one kernel
    checked->state =
        new KernelState{checked, trace::row(trace::KERNEL, kernel->place, kernel->name), {}};
  watch::Shadow shadow(*region, *kernel, *watched);
  host::Activity launching = host::turn_to(host::CHECKS);
  static_cast<acc_launch *>(arguments)->checker = shadow.prepare(*shape, doubt == ACC_IN_ORDER);
  host::turn_to(launching);
  region->device->finish(*region->queue);  // the tables must have arrived before they are read
  {
    watch::LongLaunch long_launch([&] { shadow.tell_so_far(); });
    acc_rt_launch(region, checked, shape, arguments, bytes);
    region->device->finish(*region->queue);
  }
  host::Doing checking(host::CHECKS);
  shadow.conclude();
}
