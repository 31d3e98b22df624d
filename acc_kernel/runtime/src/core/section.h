// The bytes that an operand of a clause names.
#pragma once

#include "base.h"

namespace acc {

// One dimension of an operand, as its slots give it.
struct Dimension {
  acc_slot array_lower, lower, count, stride;
};

// Runs of `width` contiguous bytes, repeated along each of `repeats`, the closest first.
struct Section {
  static constexpr int MOST_DIMENSIONS = 15;
  struct Repeat {
    size_t count, stride;
  };

  uintptr_t base = 0;  // the array's first element
  Range span;          // from the first byte to the last, gaps and all
  size_t width = 0;
  int rank = 0;
  Repeat repeats[MOST_DIMENSIONS];

  Section(uintptr_t base, Range contiguous)
      : base(base), span(contiguous), width(contiguous.size()) {}
  Section(uintptr_t base, size_t element, const Dimension *, int count);

  bool dense() const { return rank == 0; }
  size_t bytes() const;
  // Whether the two have a byte in common.
  bool meets(const Section &) const;
  template <class Test> bool any_run(const Test &test, int done = 0, size_t offset = 0) const {
    if (done == rank) return test(Range{span.first + offset, span.first + offset + width});
    for (size_t at = 0; at < repeats[done].count; at++)
      if (any_run(test, done + 1, offset + at * repeats[done].stride)) return true;
    return false;
  }
  template <class Visit> void for_each_run(const Visit &visit) const {
    any_run([&](Range run) { return visit(run), false; });
  }
  // False if it reaches outside the address space.
  bool possible() const { return span.first <= span.last && span.last < uintptr_t(1) << 62; }
};

// As the user would write it: "u[0:4096]", "u(2:63,1:64)".
std::string describe_section(const char *name, const Dimension *, int count, bool fortran);

}  // namespace acc
