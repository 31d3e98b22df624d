// Two names for one array, or interleaved sections of it, must be one array on the device too. So
// before a directive makes its first block, it gathers all that it is about to map, and joins what
// overlaps. Each operand then makes its own copies, within the block that it shares.
#include "region.h"

namespace acc {

static void plan(Region &region) {
  std::vector<Range> spans;
  for (const Operand &whole : region.wholes)
    if (whole.item->action <= ACC_CREATE) add_spans(region, whole, whole.item->indirect, spans);
  for (const Use &use : region.uses) spans.push_back(range_to_map(region, use));
  std::sort(spans.begin(), spans.end(), [](Range a, Range b) { return a.first < b.first; });
  std::vector<Range> &planned = region.planned;
  for (Range span : spans) {
    if (span.empty() || region.device->table.overlapping(span)) continue;
    if (planned.empty() || !planned.back().overlaps(span)) planned.push_back(span);
    else planned.back() = planned.back().hull(span);
  }
}

Range room_for(Region &region, Range span) {
  if (region.planned.empty()) plan(region);
  auto room = std::partition_point(region.planned.begin(), region.planned.end(),
                                   [&](Range each) { return each.last <= span.first; });
  bool fits = room != region.planned.end() && room->holds(span);
  return fits && !region.device->table.overlapping(*room) ? *room : span;
}

}  // namespace acc
