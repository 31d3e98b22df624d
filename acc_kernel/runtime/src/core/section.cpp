#include "section.h"

namespace acc {

Section::Section(uintptr_t base, size_t element, const Dimension *dimensions, int count)
    : base(base), width(element) {
  using Wide = __int128;
  constexpr Wide LIMIT = Wide(1) << 62;
  Wide first = base, extent = element;
  bool empty = element == 0, fits = count <= MOST_DIMENSIONS;
  for (const Dimension *d = dimensions; d < dimensions + count && fits; d++) {
    first += (Wide(d->lower) - d->array_lower) * d->stride;
    empty |= d->count <= 0;
    if (d->count > 1 && d->stride != 0) {
      Repeat repeat = {size_t(d->count), d->stride < 0 ? -size_t(d->stride) : size_t(d->stride)};
      Wide reach = Wide(repeat.count - 1) * repeat.stride;
      if (d->stride < 0) first -= reach;
      extent += reach;
      int at = rank++;
      for (; at > 0 && repeats[at - 1].stride > repeat.stride; at--) repeats[at] = repeats[at - 1];
      repeats[at] = repeat;
    }
    fits = -LIMIT < first && first < LIMIT && extent < LIMIT;
  }
  if (empty || !fits || first < 0) {
    span = empty ? Range{base, base} : Range{base, UINTPTR_MAX};
    if (empty && fits && first >= 0) span = {uintptr_t(first), uintptr_t(first)};
    width = rank = 0;
    return;
  }
  span = {uintptr_t(first), uintptr_t(first + extent)};
  // Dimensions that follow on without a gap are one.
  int kept = 0;
  for (int at = 0; at < rank; at++) {
    Repeat next = repeats[at];
    if (kept == 0 && next.stride <= width) width += (next.count - 1) * next.stride;
    else if (kept > 0 && next.stride == repeats[kept - 1].count * repeats[kept - 1].stride)
      repeats[kept - 1].count *= next.count;
    else repeats[kept++] = next;
  }
  rank = kept;
}

size_t Section::bytes() const {
  size_t total = width;
  for (int at = 0; at < rank; at++) total *= repeats[at].count;
  return total;
}

// Whether `range` has a byte of the part of the section at `start` that has this `rank`.
static bool part_meets(const Section &section, int rank, uintptr_t start, Range range) {
  if (rank == 0) return range.overlaps({start, start + section.width});
  auto [count, stride] = section.repeats[rank - 1];
  size_t nearest = range.first > start ? (range.first - start) / stride : 0;
  for (size_t at = nearest; at < std::min(nearest + 2, count); at++)
    if (part_meets(section, rank - 1, start + at * stride, range)) return true;
  return false;
}

bool Section::meets(const Section &other) const {
  return span.overlaps(other.span) &&
         other.any_run([&](Range run) { return part_meets(*this, rank, span.first, run); });
}

std::string describe_section(const char *name, const Dimension *dimensions, int count,
                             bool fortran) {
  std::string text = name;
  for (int at = 0; at < count; at++) {
    const Dimension &d = dimensions[at];
    text += fortran ? at ? ',' : '(' : '[';
    text += std::to_string(d.lower);
    text += ':';
    text += std::to_string(fortran ? d.lower + d.count - 1 : d.count);
    if (!fortran || at == count - 1) text += fortran ? ')' : ']';
  }
  return text;
}

}  // namespace acc
