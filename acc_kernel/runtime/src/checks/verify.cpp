// `--verify`: see acc_verify.h.
#include <cfloat>
#include <cmath>

#include "../core/heap.h"
#include "watch.h"

#pragma GCC visibility push(default)
#include "acc_verify.h"
#pragma GCC visibility pop

namespace acc::watch {

struct Verification {
  // Some memory that the kernels use.
  struct Part {
    Range host;
    char *device;  // the host's own address, where memory is shared
    const char *name;
    Block *block;
    bool is_cell;
    std::vector<char> input, output, original;
  };

  const acc_number *numbers;
  bool follows_pointers;
  double iterations;
  std::vector<Part> parts;
  std::vector<std::pair<void *, std::string>> kept;
  const char *obstacle = nullptr, *variable = "";
  bool host_ran = false;
};

namespace {

using Part = Verification::Part;
bool mismatched;  // what follows the first difference is no news

std::vector<char> contents(Region &region, const Part &part) {
  if (part.is_cell || !part.block) return {part.device, part.device + part.host.size()};
  std::vector<char> bytes(part.host.size());
  read_back(*region.device, region.device->sync_queue, bytes.data(), part.device, bytes.size());
  // An attached pointer keeps the host's value.
  auto &attachments = region.device->table.attachments;
  for (auto at = attachments.lower_bound(part.host.first);
       at != attachments.end() && at->first < part.host.last; ++at)
    memcpy(&bytes[at->first - part.host.first], pointer_to(at->first), sizeof(void *));
  return bytes;
}

template <class T> T load(const char *at) {
  T value;
  return memcpy(&value, at, sizeof value), value;
}

// Attached pointers have the host's value here. Other data may look like an address by chance.
bool holds_device_address(const Device &device, const Part &part) {
  for (size_t at = 0; at + sizeof(void *) <= part.input.size(); at += sizeof(void *))
    if (device.owns(load<void *>(&part.input[at]))) return true;
  return false;
}

bool describes(const acc_number &number, const char *name) {
  std::string last = name;
  last.erase(0, last.find_last_of(".>%") + 1);
  return last.substr(0, last.find_first_of("[(")) == number.name;
}

long double value_at(const acc_number &number, const char *at) {
  if (number.kind == 'f')
    return number.size == 4   ? load<float>(at)
           : number.size == 8 ? load<double>(at)
                              : load<long double>(at);
  uint64_t bits = 0;
  memcpy(&bits, at, number.size);
  int unused = 64 - 8 * number.size;
  return number.kind == 'u' ? (long double)bits : int64_t(bits << unused) >> unused;
}

// Calls `visit` with the offset of each such number in the part.
template <class Visit>
void each_number(const Part &part, const acc_number &number, const Visit &visit) {
  for (size_t at = number.offset; at + number.size <= part.host.size(); at += number.stride)
    visit(at);
}

class Comparison {
 public:
  Comparison(Region &region, Verification &state)
      : region_(region), terms_(std::max(state.iterations, 1.0)) {
    for (const Part &part : state.parts) {
      terms_ = std::max<double>(terms_, part.host.size() / 4);
      for (const acc_number *number = state.numbers; number->name; number++)
        if (describes(*number, part.name)) pairs_.push_back({&part, number});
    }
    for (auto [part, number] : pairs_)
      if (number->kind == 'f')
        each_number(*part, *number, [&, part = part, number = number](size_t at) {
          for (const char *bytes :
               {&part->input[at], (const char *)pointer_to(part->host.first + at)})
            if (long double size = fabsl(value_at(*number, bytes)); std::isfinite(size))
              largest_[part] = std::max(largest_[part], size);
        });
  }

  void run() {
    for (auto [part, number] : pairs_)
      if (!mismatched) compare(*part, *number);
  }

 private:
  // Rounding is measured against the largest values around, since terms may cancel. A sum that is
  // made in sequence may be off by one rounding for each of its terms.
  long double tolerance(const Part &part, const acc_number &number) {
    if (number.kind != 'f') return 0;
    double epsilon = number.size == 4 ? FLT_EPSILON : DBL_EPSILON;
    long double largest = 0;
    double terms = terms_ / std::max<size_t>(part.host.size() / number.stride, 1);
    double relative = std::max(number.size == 4 ? 1e-4 : 1e-10, epsilon * terms);
    for (auto [other, size] : largest_) largest = std::max(largest, size);
    return largest_[&part] * relative + largest * epsilon * 16 * sqrt(terms);
  }

  void compare(const Part &part, const acc_number &number) {
    long double allowed = tolerance(part, number);
    size_t first = 0, count = 0, total = 0;
    const char *host = pointer_to(part.host.first);
    each_number(part, number, [&](size_t at) {
      total++;
      if (memcmp(host + at, &part.output[at], number.size) == 0) return;
      long double a = value_at(number, host + at), b = value_at(number, &part.output[at]);
      if (a != b && !(fabsl(a - b) <= allowed) && !(a != a && b != b) && count++ == 0) first = at;
    });
    if (!count) return;
    mismatched = true;
    std::string element =
        !part.block ? part.name : element_name(*part.block, part.host.first + first);
    int digits = number.kind != 'f' ? 20 : number.size == 4 ? 7 : 15;
    Diagnostic diagnostic("mismatch", region_.place, part.name);
    diagnostic.with("element", element).with("member", number.member);
    diagnostic.with("got", format("%.*Lg", digits, value_at(number, &part.output[first])));
    diagnostic.with("expected", format("%.*Lg", digits, value_at(number, host + first)));
    if (total > 1) diagnostic.with("count", count).with("total", total);
    if (total > 1 && !part.block) diagnostic.with("index", first / number.stride);
    diagnostic.flag("gpu", program.device == ACC_GPU);
    diagnostic.give();
  }

  Region &region_;
  std::vector<std::pair<const Part *, const acc_number *>> pairs_;
  std::map<const Part *, long double> largest_;
  double terms_;  // that the region may add up, at most
};

}  // namespace

void verify_launching(Region &region) {
  Verification &state = *region.verification;
  Device &device = *region.device;
  device.finish_all();
  host::Doing checking(host::CHECKS);
  std::map<uintptr_t, uintptr_t> taken;
  for (const Part &part : state.parts) taken[part.host.first] = part.host.last;
  auto add = [&](Range host, char *there, const char *name, Block *block, bool is_cell = false) {
    if (host.empty() || !taken.emplace(host.first, host.last).second) return;
    if (block && block->freed_by) return;
    state.parts.push_back({host, there, name, block, is_cell});
    state.parts.back().input = contents(region, state.parts.back());
  };
  for (const Use &use : region.uses) {
    const char *name = use.use->name;
    if (use.block ? use.block->estimated : use.is_estimate()) {
      state.obstacle = "its size is unknown", state.variable = name;
      continue;
    }
    if (use.block) add(use.block->host, use.block->device, name, use.block);
    if (use.block || !use.base || !(use.flags & (ACC_READS | ACC_WRITES))) continue;
    bool managed = heap::is_managed(pointer_to(use.base));
    if (region.maps() && !managed)
      state.obstacle = "it is a device address, which the host cannot use", state.variable = name;
    else if (!use.range.empty()) add(use.range, pointer_to(use.range.first), name, nullptr);
    else if (!managed && (use.flags & ACC_WRITES))
      state.obstacle = "its size is unknown", state.variable = name;
    else
      for (Range range : heap::managed_allocations())
        if (range.holds(use.base)) add(range, pointer_to(range.first), name, nullptr);
  }
  for (Region::Loan cell : region.cells) add(cell.host, cell.memory, cell.name, nullptr, true);
  // A scalar that is only read has no use, if it happens to be present.
  for (Block *block : device.table.within(EVERYWHERE))
    if (block->escaped && !block->estimated && (state.follows_pointers || block->host.size() <= 16))
      add(block->host, block->device, block->name, block);
  if (!state.follows_pointers) return;
  for (Range range : heap::managed_allocations()) add(range, pointer_to(range.first), "", nullptr);
  if (device.addresses_exported || device.kernels_allocate || !region.maps())
    state.obstacle = "the pointers in it may lead anywhere";
  for (const Part &part : state.parts)
    if (!state.obstacle && holds_device_address(device, part))
      state.obstacle = "it seems to hold a device address", state.variable = part.name;
}

void verify_ending(Region &region) {
  Verification &state = *region.verification;
  if (state.host_ran) {
    host::Doing checking(host::CHECKS);
    Comparison(region, state).run();
    for (auto &[host, bytes] : state.kept) memcpy(host, bytes.data(), bytes.size());
    for (const Part &part : state.parts)
      if (memcmp(pointer_to(part.host.first), part.original.data(), part.host.size()))
        memcpy(pointer_to(part.host.first), part.original.data(), part.host.size());
    depth_inside--;
  }
  delete region.verification;
  region.verification = nullptr;
}

}  // namespace acc::watch

using namespace acc;

void acc_rt_verify(acc_region *region, const acc_number *numbers, int follows_pointers,
                   double iterations) {
  if (!region->device || watch::mismatched) return;
  Locked locked(region->device->mutex);
  region->verification = new watch::Verification{numbers, follows_pointers != 0, iterations};
}

void acc_rt_verify_keep(acc_region *region, void *host, long long bytes) {
  if (!region->verification || !host || bytes <= 0) return;
  Locked locked(region->device->mutex);
  region->device->finish_all();
  region->verification->kept.emplace_back(host, std::string(static_cast<char *>(host), bytes));
}

int acc_rt_verify_on_host(acc_region *region) {
  if (!region->verification || !region->launches) return false;
  watch::Verification &state = *region->verification;
  Using held(*region->device);
  if (state.obstacle)
    return watch::report_unchecked(region->place, state.variable, "a mismatch", state.obstacle),
           false;
  region->device->finish_all();
  host::turn_to(host::CHECKS);  // until the region ends
  for (auto &part : state.parts) {
    part.output = watch::contents(*region, part);
    part.original.assign(pointer_to(part.host.first), pointer_to(part.host.last));
  }
  // Constant data is never written, since it cannot differ.
  for (auto &part : state.parts)
    if (memcmp(pointer_to(part.host.first), part.input.data(), part.host.size()))
      memcpy(pointer_to(part.host.first), part.input.data(), part.host.size());
  depth_inside++;  // the host's run is ours, and none of the program's accesses
  return state.host_ran = true;
}
