// What an instrumented launch found, in the user's terms.
#include "watch.h"

namespace acc::watch {

std::string element_name(const Block &block, uintptr_t at) {
  if (!*block.name || block.is_row) return block.section;
  const std::vector<Dimension> &dimensions = block.dimensions;
  long long offset = at - block.base;
  bool fortran = block.place->fortran;
  std::string subscripts;
  for (size_t count = 0; count < dimensions.size(); count++) {
    const Dimension &slowest = dimensions[fortran ? dimensions.size() - 1 - count : count];
    if (slowest.stride <= 0) return block.section;
    long long index = slowest.array_lower + offset / slowest.stride;
    offset %= slowest.stride;
    subscripts = fortran ? format("%lld%s", index, count ? "," : "") + subscripts
                         : subscripts + format("[%lld]", index);
  }
  return block.name + (fortran && !subscripts.empty() ? "(" + subscripts + ")" : subscripts);
}

Diagnostic unordered_with(const Writer &earlier, const Region &region, const char *name,
                          const std::string &element) {
  Diagnostic hazard("hazard", region.place, name);
  hazard.with("name", *name ? name : element).with("element", element);
  hazard.place("earlier", earlier.place);
  return hazard.queues(*earlier.queue, region.queue).place("before", region.place);
}

void report_unchecked(const acc_place *place, const char *variable, const char *what,
                      const char *why) {
  std::string subject = *variable ? format("`%s`", variable) : "Some of this memory";
  acc_rt_say(place, "unchecked", "note", *variable ? variable : nullptr,
             "%s was not checked for %s: %s.", subject.c_str(), what, why);
}

namespace {

// Linux maps nothing this low, so such an address is an offset from a null pointer.
constexpr size_t NULL_PAGES = 64 * KIB;

class Found {
 public:
  Found(const Launched &launched, int site, const Finding &finding)
      : launched_(launched), site_(launched.watched.sites[site]), finding_(finding) {
    place_ = {site_.file, site_.line, site_.line, "", launched.kernel.place->fortran};
    const long long *subscript = finding.subscripts;
    for (const char *at = site_.element; *at; at++)
      if (*at == '#') element_ += format("%lld", *subscript++);
      else element_ += *at;
    for (int at = 0; at < launched.launch.area_count; at++) {
      const Area &area = launched.launch.areas[at];
      if (area.first <= finding.address && finding.address < area.last)
        block_ = launched.blocks[at];
    }
    elements_ = block_ ? elements_of(*launched.region.device, *block_) : nullptr;
  }

  void race() const {
    Iteration first(launched_.launch, finding_.other), second(launched_.launch, finding_.own);
    const acc_site *sites = launched_.watched.sites;
    auto writes = [&](const Iteration &touch) { return sites[touch.site].flags & ACC_SITE_WRITES; };
    bool earlier = std::lexicographical_compare(second.values, second.values + second.known,
                                                first.values, first.values + first.known);
    if (!writes(first) || (writes(second) && earlier)) std::swap(first, second);
    const acc_site &write = sites[first.site], &other = sites[second.site];
    if (!first_time(launched_.kernel.place, "race", write.variable)) return;
    acc_place at = {write.file, write.line}, there = {other.file, other.line};
    Diagnostic race("race", &at, write.variable);
    race.with("element", element_).with("symbol", launched_.watched.region).place("other", &there);
    race.with("first", values_of(first)).with("first_access", write.number);
    race.with("second", values_of(second)).with("second_access", other.number);
    if (finding_.detail != BETWEEN_GANG_LOOPS) {
      const acc_watched &watched = launched_.watched;
      const auto &loop = watched.loops[watched.nests[first.nest].loops[finding_.detail - 1]];
      race.with("counter", loop.name).with("loop_number", loop.number);
      race.place("loop", launched_.kernel.place, loop.line);
    }
    race.flag("gangs", finding_.detail == BETWEEN_GANG_LOOPS).flag("writes", writes(second)).give();
  }

  void stray() const {
    const Region &region = launched_.region;
    const Block *block = nullptr;
    for (const Use &use : region.uses)
      if (site_.use && strcmp(use.use->name, site_.use) == 0) block = use.block;
    if (!block) block = just_missed();
    if (!block && !region.device->reaches(finding_.address))
      touch("wild-pointer")
          .flag("null", address(finding_.address) < NULL_PAGES)
          .with("pointer", last_pointer())
          .place("kernel", launched_.kernel.place)
          .stop();
    Diagnostic diagnostic = touch("element-outside");
    if (block) diagnostic.about(*block);
    if (!finding_.detail) diagnostic.stop();
    if (first_time(launched_.kernel.place, "out-of-bounds", site_.variable)) diagnostic.give();
  }

  void reads_wrong_value() const {
    unsigned char state = finding_.detail;
    if (!elements_->is_first_to_read(state, launched_.kernel.place)) return;
    Diagnostic found = elements_->wrong_value(state, false, &place_, site_.variable);
    found.with("element", element_).place("launch", launched_.region.place);
    found.with("iteration", values_of(Iteration(launched_.launch, finding_.own)));
    found.place("before", kind_of(state) == HOST_NEWER ? launched_.region.place : nullptr).give();
  }

  void unordered(bool after_write) const {
    if (!first_time(launched_.kernel.place, "async-hazard", site_.variable)) return;
    const Writer &earlier = after_write ? writer() : elements_->readers[finding_.detail];
    unordered_with(earlier, launched_.region, site_.variable, element_)
        .at(site_.line)
        .flag("writes", site_.flags & ACC_SITE_WRITES)
        .flag("earlier_writes", after_write)
        .give();
  }

 private:
  const Writer &writer() const { return elements_->writers[finding_.detail >> STATE_BITS]; }

  std::string values_of(const Iteration &iteration) const {
    std::string text;
    for (int at = 0; at < iteration.known; at++) {
      const char *name =
          launched_.watched.loops[launched_.watched.nests[iteration.nest].loops[at]].name;
      if (*name) text += format("%s%s=%lld", text.empty() ? "" : ", ", name, iteration.values[at]);
    }
    return text;
  }

  // A finding about one access, by one iteration.
  Diagnostic touch(const char *kind) const {
    return Diagnostic(kind, &place_, site_.variable)
        .with("element", element_)
        .with("iteration", values_of(Iteration(launched_.launch, finding_.own)))
        .flag("writes", site_.flags & ACC_SITE_WRITES);
  }

  // "s.x" of "s.x[3]"
  std::string last_pointer() const {
    return element_.substr(0, element_.rfind(place_.fortran ? '(' : '['));
  }

  // The block that the address is nearest to, if it is within that block's own length of it.
  const Block *just_missed() const {
    const Block *nearest = nullptr;
    size_t least = SIZE_MAX, at = address(finding_.address);
    for (const Block *block : launched_.blocks) {
      if (!block) continue;
      Range range = Range::of(block->device, block->host.size());
      size_t gap = at < range.first ? range.first - at : at - std::min(at, range.last);
      if (gap < least && gap <= range.size()) least = gap, nearest = block;
    }
    return nearest;
  }

  const Launched &launched_;
  const acc_site &site_;
  const Finding &finding_;
  acc_place place_;
  std::string element_;
  const Block *block_ = nullptr;
  const Elements *elements_ = nullptr;
};

}  // namespace

void report(const Launched &launched, int site, Fault fault, const Finding &finding) {
  Found found(launched, site, finding);
  if (fault == STRAY) found.stray();
  else if (fault == RACE) found.race();
  else if (fault == UNORDERED || fault == OVERTAKES_READ) found.unordered(fault == UNORDERED);
  else found.reads_wrong_value();
}

}  // namespace acc::watch
