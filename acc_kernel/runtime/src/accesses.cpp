// Follows each block's reads and writes, by kernels and by copies, to find three things: work on
// two queues that clashes, reads of device memory that was never written, and copies of no use.
#include "checks.h"

namespace acc::checks {
namespace {

constexpr size_t MOST_UNFINISHED = 64;  // accesses kept for one block
constexpr int WHOLE_RANGE = ACC_RANGE | ACC_DENSE;

bool writes(const Access &access) { return access.flags & ACC_WRITES; }

// Whether `other` is certain to touch something that `access` touches.
bool surely_meets(const Access &access, const Access &other) {
  Range ends = other.certain;
  if (!(access.flags & ACC_DENSE))
    return !ends.empty() && (ends.first == access.certain.first || ends.last == access.certain.last);
  if (access.range.holds(other.range) || (other.flags & ACC_DENSE)) return true;
  return !ends.empty() && (access.range.holds(ends.first) || access.range.holds(ends.last - 1));
}

bool clash(const Access &a, const Access &b) {
  if (!a.range.overlaps(b.range) || !(writes(a) || writes(b)) || (a.flags & b.flags & ACC_ATOMIC))
    return false;
  return surely_meets(a, b) || surely_meets(b, a);
}

std::string queue_name(const Queue &queue) {
  return queue.id < 0 ? "the default queue" : format("queue %d", queue.id);
}

void report_hazard(const Block &block, const char *name, const char *verb, const Access &later,
                   const Access &earlier, bool at_end) {
  // One missing `wait` before data leaves the device is one fault, however many arrays it spoils.
  bool leaving = at_end || strcmp(verb, "removes") == 0;
  const void *subject_key = leaving ? static_cast<const void *>(earlier.queue) : name;
  if (!first_time(later.place, "async-hazard", subject_key)) return;
  std::string subject =
      later.queue->synchronous() ? "This" : "On " + queue_name(*later.queue) + ", this";
  if (at_end) subject = "The end of this region";
  std::string wait = earlier.queue->id < 0 ? "wait" : format("wait(%d)", earlier.queue->id);
  std::string directive =
      later.queue->synchronous()
          ? wait
          : wait + (later.queue->id < 0 ? " async" : format(" async(%d)", later.queue->id));
  const char *shown = *name ? name : block.section.c_str();
  Diagnostic diagnostic(
      "async-hazard", later.place, *name ? name : nullptr,
      format(
          "%s %s `%s` while the %s may still be %s it on %s. Nothing makes one wait for the other.",
          subject.c_str(), verb, shown, mention(earlier.place).c_str(),
          writes(earlier) ? "writing" : "reading", queue_name(*earlier.queue).c_str()));
  diagnostic.at(later.line)
      .related(earlier.place,
               format("`%s` is %s here", shown, writes(earlier) ? "written" : "read"),
               earlier.line);
  if (later.line > 0 && later.line != later.place->line)
    diagnostic.related(later.place, "this does not wait for it");
  acc_place before = *later.place;
  if (at_end) before.line = std::max(before.line, before.last_line);
  diagnostic.cure("Wait for " + queue_name(*earlier.queue), &before, directive).give();
}

// Compares an access with the queued work that nobody has waited for, then adds it to that work.
void check_order(const Region &region, Block &block, const char *name, const char *verb,
                 Access access) {
  if (program.check == ACC_CHECK_NONE || region.device->streams_exported) return;
  auto &unfinished = block.unfinished;
  size_t kept = 0;
  for (const Access &earlier : unfinished) {
    if (earlier.step <= earlier.queue->known) continue;
    if (!access.queue->follows({earlier.queue, earlier.step}) && clash(access, earlier))
      report_hazard(block, name, verb, access, earlier, region.ending && region.launches == 0);
    bool repeated = earlier.queue == access.queue && earlier.range == access.range &&
                    earlier.certain == access.certain &&
                    earlier.flags == access.flags;
    if (!repeated) unfinished[kept++] = earlier;
  }
  unfinished.resize(kept);
  if (access.queue->synchronous()) return;
  if (kept == MOST_UNFINISHED) unfinished.erase(unfinished.begin());
  unfinished.push_back(access);
}

void report_uninitialized(const Region &region, const Block &block, const char *name, int line,
                          const std::string &message, bool by_kernel) {
  if (program.check == ACC_CHECK_NONE ||
      !first_time(block.place, "uninitialized-device", block.name))
    return;
  Diagnostic diagnostic("uninitialized-device", region.place, name, message);
  diagnostic.at(line).related(
      block.place, format("`%s` gets device memory here, but no values", block.section.c_str()));
  if (by_kernel) {
    diagnostic.cure(
        format("Use `copy` or `copyin` for it in the %s", mention(block.place).c_str()));
    if (block.place != region.place)
      diagnostic.cure("Send the host's values", region.place,
                      "update device(" + block.section + ")");
  } else {
    diagnostic.cure(
        "If the device is to leave it as it is, use `copy`; if the host does not need it, `create` "
        "and `delete`");
  }
  diagnostic.give();
}

void check_defined(const Region &region, const Use &use) {
  const Block &block = *use.block;
  if (!(use.flags & ACC_READS_FIRST) || block.escaped || block.defined.holds(use.range)) return;
  bool none = !block.defined.overlaps(use.range);
  if (!none && (use.read.empty() || block.defined.holds(use.read) || (use.flags & ACC_WRITES)))
    return;
  for (const Use &alias : region.uses)
    if (alias.use != use.use && alias.block == &block && (alias.flags & ACC_WRITES)) return;
  const char *name = use.use->name;
  report_uninitialized(
      region, block, name, use.use->line,
      format("This reads %s`%s` on the device, where nothing has given %s a value.",
             none ? "" : "elements of ", name, none ? "it" : "them"),
      true);
}

}  // namespace

void note_unread(Block &block) {
  if (block.unread && !block.escaped) trace::count_unused(block.unread);
  block.unread = nullptr;
}

void copied(Region &region, Block &block, const Section &section, Direction direction,
            trace::Row &row) {
  bool back = direction == TO_HOST, whole = section.dense() && section.span == block.host;
  int flags = (back ? ACC_READS : ACC_WRITES) | (section.dense() ? WHOLE_RANGE : ACC_RANGE);
  check_order(region, block, block.name, back ? "copies back" : "overwrites",
              {section.span, section.span, flags, region.place, 0, region.queue,
               region.queue->issued});
  if (back && !block.escaped && !block.defined.overlaps(section.span) && *block.name)
    report_uninitialized(
        region, block, block.name, 0,
        format("`%s` is copied to the host, but nothing has given it a value on the device. "
               "The host's values are overwritten with arbitrary ones.",
               block.name),
        false);
  if (back && !block.changed && !block.escaped) trace::count_unused(&row);
  if (back) block.unread = nullptr;
  if (!back) {
    if (whole) note_unread(block);
    block.unread = &row, block.defined = block.defined.hull(section.span);
  }
  if (whole) block.changed = false;
}

size_t launching(Region &region) {
  size_t touched = 0;
  Use *first = region.uses.data() + region.uses_launched,
      *last = region.uses.data() + region.uses.size();
  for (Use *use = first; use < last; use++) {
    touched += use->range.empty()
                   ? 0
                   : use->range.size() * (!!(use->flags & ACC_READS) + !!(use->flags & ACC_WRITES));
    if (!use->block) continue;
    check_defined(region, *use);
    if (use->flags & ACC_READS) use->block->unread = nullptr;
  }
  for (Use *use = first; use < last; use++) {
    if (!use->block || !(use->flags & (ACC_READS | ACC_WRITES)) || use->range.empty()) continue;
    Block &block = *use->block;
    auto order = [&](const char *verb, int kind, Range certain) {
      if (use->flags & kind)
        check_order(region, block, use->use->name, verb,
                    {use->range, certain, kind | (use->flags & (ACC_DENSE | ACC_ATOMIC)),
                     region.place, use->use->line, region.queue, region.queue->issued + 1});
    };
    order("writes", ACC_WRITES, use->written);
    if (!(use->flags & ACC_WRITES) || !(use->flags & ACC_DENSE)) order("reads", ACC_READS, use->read);
    if (!(use->flags & ACC_WRITES)) continue;
    if ((use->flags & ACC_DENSE) && use->range == block.host) note_unread(block);
    block.defined = block.defined.hull(use->range), block.changed = true;
  }
  region.uses_launched = region.uses.size();
  return touched;
}

void unmapping(Block &block, Region *region) {
  note_unread(block);
  if (!region) return;
  remember_unmapped(block, region->place);
  if (!block.unfinished.empty() && !block.borrowed)
    check_order(*region, block, block.name, "removes",
                {block.host, block.host, ACC_WRITES | WHOLE_RANGE, region->place, 0, region->queue,
                 region->queue->issued});
}

}  // namespace acc::checks
