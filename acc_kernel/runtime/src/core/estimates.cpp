// Mapping an array whose inferred range is only an over-estimate.
//
//     for (i = 0; i < 1000; i++) if (wanted[i]) c[i] += 1;
//
// may touch any of c[0:1000], yet `c` may have ten elements, with other variables behind them. So
// the range is first cut to what can be the array's. What remains beyond the elements that are
// certain to be touched is a margin: the device gets it, and only the elements that a kernel has
// changed come back. The host's other variables are thus never written.
#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

#include "heap.h"
#include "region.h"

namespace acc {
namespace {

constexpr uintptr_t PAGE = 4 * KIB;  // or a part of one, where pages are larger

// As process_vm_readv of single bytes, which emulators lack and some containers forbid.
ssize_t count_readable(const iovec *bytes, size_t count) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC)) return count;  // the system does not tell
  size_t done = 0;
  while (done < count && write(ends[1], bytes[done].iov_base, 1) == 1) done++;
  close(ends[0]), close(ends[1]);
  return done;
}

// How many of `count` pages can be read, from the one at `page` on, by `step`.
size_t readable_pages(uintptr_t page, intptr_t step, size_t count) {
  constexpr size_t AT_ONCE = 256;
  for (size_t done = 0; done < count; done += AT_ONCE) {
    size_t asked = std::min(AT_ONCE, count - done);
    char bytes[AT_ONCE];
    iovec to = {bytes, asked}, from[AT_ONCE];
    for (size_t at = 0; at < asked; at++) from[at] = {pointer_to(page + (done + at) * step), 1};
    ssize_t read = process_vm_readv(getpid(), &to, 1, from, asked, 0);
    if (read < 0 && errno != EFAULT) read = count_readable(from, asked);
    if (read < ssize_t(asked)) return done + std::max<ssize_t>(read, 0);
  }
  return count;
}

// The unbroken stretch of the range around `anchor` that the program could read.
Range readable(Range range, uintptr_t anchor) {
  if (heap::is_static(range)) return range;
  uintptr_t page = anchor / PAGE * PAGE;
  size_t above = readable_pages(page, PAGE, (range.last - 1) / PAGE - anchor / PAGE + 1);
  size_t below = readable_pages(page - PAGE, -PAGE, anchor / PAGE - range.first / PAGE);
  return range.clip({page - below * PAGE, page + above * PAGE});
}

// A block is another variable's unless it has the anchor, or is a later section of the same array.
Range clear_of_others(const Region &region, Range range, uintptr_t anchor) {
  for (const Block *block : region.device->table.within(range)) {
    if (block->born_in == region.serial || block->freed_by) continue;
    if (block->host.hull({block->base, block->base + 1}).holds(anchor))
      return range.clip(block->host);
    if (block->host.first > anchor) return {range.first, block->host.first};
    range.first = block->host.last;
  }
  return range;
}

}  // namespace

Range narrowed(const Region &region, uintptr_t base, Range estimate, Range certain,
               size_t element) {
  if (estimate.empty()) return {};
  // An array has all that lies between a pointer into it and an element that is touched.
  uintptr_t inside = certain.empty() ? base : certain.first;
  uintptr_t anchor = std::clamp(inside, estimate.first, estimate.last - 1);
  Range range = estimate.clip(heap::allocation_around(inside));
  if (range.empty()) range = clear_of_others(region, readable(estimate, anchor), anchor);
  if (range.empty()) return {};
  uintptr_t first = estimate.first + round_up(range.first - estimate.first, element);
  return first < range.last ? Range{first, range.last - (range.last - first) % element} : Range{};
}

void move_margin(Region &region, Block &block, Range margin, size_t element, Direction direction,
                 Purpose purpose) {
  Device &device = *region.device;
  if (!block.sent) block.sent.reset(new char[block.host.size()]);
  std::shared_ptr<char> sent(block.sent, &block.sent[margin.first - block.host.first]);
  char *there = block.translate(margin.first);
  if (direction == TO_HOST)
    return device.fetch_changes(*region.queue, margin, there, sent, element, purpose);
  device.settle(margin, false, false);
  memcpy(sent.get(), pointer_to(margin.first), margin.size());
  device.send_now(*region.queue, there, sent.get(), margin.size());
}

}  // namespace acc
