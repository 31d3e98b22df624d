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

std::string queue_name(const Queue &queue) {
  return queue.id < 0 ? "the default queue" : format("queue %d", queue.id);
}

std::string wait_for(const Queue &queue, const Queue *by) {
  std::string wait = queue.id < 0 ? "wait" : format("wait(%d)", queue.id);
  if (!by || by->synchronous()) return wait;
  return wait + (by->id < 0 ? " async" : format(" async(%d)", by->id));
}

Diagnostic unordered_with(const Writer &earlier, const Region &region, const char *name,
                          const std::string &subject, int line) {
  return Diagnostic("async-hazard", region.place, *name ? name : nullptr,
                    format("%s while the %s may still be writing it on %s. Nothing makes one wait "
                           "for the other.",
                           subject.c_str(), mention(earlier.place).c_str(),
                           queue_name(*earlier.queue).c_str()))
      .at(line)
      .related(earlier.place, "it is written here")
      .cure("Wait for " + queue_name(*earlier.queue), region.place,
            wait_for(*earlier.queue, region.queue));
}

void report_unchecked(const acc_place *place, const char *variable, const char *what,
                      const char *why) {
  std::string subject = *variable ? format("`%s`", variable) : "Some of this memory";
  acc_rt_say(place, "unchecked", "note", *variable ? variable : nullptr,
             "%s was not checked for %s: %s.", subject.c_str(), what, why);
}

namespace {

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
    std::string why = "The gangs do not wait for each other between one gang loop and the next.";
    const acc_watched_loop *loop = nullptr;
    if (finding_.detail != BETWEEN_GANG_LOOPS) {
      loop =
          &launched_.watched.loops[launched_.watched.nests[first.nest].loops[finding_.detail - 1]];
      why = format("The iterations of the `%s` loop run at the same time, in no fixed order.",
                   loop->name);
    }
    acc_place at = {write.file, write.line}, there = {other.file, other.line};
    Diagnostic diagnostic(
        "race", &at, write.variable,
        format("`%s` is written by iteration %s and %s %s. %s", element_.c_str(),
               values_of(first, ", ").c_str(), writes(second) ? "by" : "read by iteration",
               values_of(second, ", ").c_str(), why.c_str()));
    diagnostic.related(
        &there, format("the other iteration %s it here", writes(second) ? "writes" : "reads"));
    if (loop)
      diagnostic.related(launched_.kernel.place, "this makes the loop parallel", loop->line);
    diagnostic
        .fields(
            {"evidence", format("race %s %d %d %d %d,%s %d,%s %s", launched_.watched.region,
                                loop ? loop->number : -1, write.number, other.number,
                                !!writes(first), values_of(first, ",").c_str(), !!writes(second),
                                values_of(second, ",").c_str(), element_.c_str())})
        .give();
  }

  void stray() const {
    const Region &region = launched_.region;
    const Block *block = nullptr;
    for (const Use &use : region.uses)
      if (site_.use && strcmp(use.use->name, site_.use) == 0) block = use.block;
    if (!block) block = just_missed();
    if (!block && !region.device->reaches(finding_.address))
      Diagnostic("not-present", &place_, site_.variable,
                 format("%s `%s`, which is not on the device: the pointer to it holds %s.",
                        who().c_str(), element_.c_str(),
                        address(finding_.address) < 64 * KIB ? "null" : "no device address"))
          .related(launched_.kernel.place, "in this kernel")
          .cure(
              format("Name `%s`, with its section, in a data clause after its parent: that copies "
                     "it and attaches the pointer",
                     last_pointer().c_str()))
          .stop();
    Diagnostic diagnostic(
        "out-of-bounds", &place_, site_.variable,
        format("%s `%s`, %s.", who().c_str(), element_.c_str(),
               block ? format("but only `%s` is on the device", block->section.c_str()).c_str()
                     : "which is outside all that the device holds"));
    if (block)
      diagnostic
          .related(block->place, format("`%s` is put on the device here", block->section.c_str()))
          .cure("If the array is that large, name all of it in the data clause");
    diagnostic.cure("Correct the loop's bounds or the subscript");
    if (!finding_.detail) diagnostic.stop();
    if (first_time(launched_.kernel.place, "out-of-bounds", site_.variable)) diagnostic.give();
  }

  void reads_unset() const {
    if (!first_time(block_->place, "uninitialized-device", block_->name)) return;
    Diagnostic("uninitialized-device", &place_, site_.variable,
               format("%s `%s`, which nothing has given a value on the device.",
                      who("reads").c_str(), element_.c_str()))
        .related(block_->place,
                 format("`%s` gets device memory here, but no values", block_->section.c_str()))
        .cure(format("Use `copy` or `copyin` for it in the %s", mention(block_->place).c_str()))
        .give();
  }

  void reads_stale() const {
    if (!first_time(launched_.kernel.place, "stale-device", block_->name)) return;
    Diagnostic diagnostic("stale-device", &place_, site_.variable,
                          format("%s an old value of `%s`. The host has written it, and nothing "
                                 "has copied it to the device since.",
                                 who("reads").c_str(), element_.c_str()));
    diagnostic.related(writer().place, "the host writes it here")
        .related(block_->place, format("`%s` is present from here", block_->section.c_str()));
    if (*block_->name)
      diagnostic.cure("Send the host's values", launched_.region.place,
                      "update device(" + block_->section + ")");
    diagnostic.give();
  }

  void unordered() const {
    if (first_time(launched_.kernel.place, "async-hazard", site_.variable))
      unordered_with(writer(), launched_.region, site_.variable, who() + " `" + element_ + "`",
                     site_.line)
          .give();
  }

 private:
  const Writer &writer() const { return elements_->writers[finding_.detail >> STATE_BITS]; }

  std::string values_of(const Iteration &iteration, const char *comma) const {
    std::string text;
    for (int at = 0; at < iteration.known; at++) {
      const char *name =
          launched_.watched.loops[launched_.watched.nests[iteration.nest].loops[at]].name;
      if (*name) text += format("%s%s=%lld", text.empty() ? "" : comma, name, iteration.values[at]);
    }
    return text;
  }

  // "Iteration i=3 reads"
  std::string who(const char *verb = nullptr) const {
    std::string values = values_of(Iteration(launched_.launch, finding_.own), ", ");
    if (!verb) verb = site_.flags & ACC_SITE_WRITES ? "writes" : "reads";
    return (values.empty() ? "The device " : "Iteration " + values + " ") + verb;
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
  else if (fault == READS_UNSET) found.reads_unset();
  else if (fault == READS_STALE) found.reads_stale();
  else found.unordered();
}

}  // namespace acc::watch
