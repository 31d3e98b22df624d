// NVTX ranges, which become bars of the timeline's host lane.
#pragma GCC visibility push(default)
#include "nvtx3/nvToolsExt.h"
#pragma GCC visibility pop

#include <set>

#include "region.h"

namespace acc {
namespace {

constexpr size_t MOST_RANGE_NAMES = 1000, MOST_OPEN_RANGES = 4096;

struct OpenRange {
  trace::Row *row;
  Time start;
};

struct Ranges {
  std::map<std::string, trace::Row *> rows;
  std::map<uint64_t, OpenRange> open;
  std::map<std::pair<pthread_t, nvtxDomainHandle_t>, std::vector<uint64_t>> stacks;
  std::set<std::string> registered;  // a handle is the address of one of these
  uint64_t last_id = 0;
};
Ranges *ranges;
Mutex range_mutex;

uint64_t start_range(const char *name) {
  Locked locked(range_mutex);
  if (!ranges) ranges = new Ranges;
  if (ranges->open.size() == MOST_OPEN_RANGES) return 0;
  std::string text(name ? name : "", name ? strnlen(name, 200) : 0);
  if (ranges->rows.size() >= MOST_RANGE_NAMES && !ranges->rows.count(text)) text = "(other ranges)";
  auto &[kept, row] = *ranges->rows.insert({text, nullptr}).first;
  if (!row) row = trace::row(trace::RANGE, nullptr, kept.c_str());
  ranges->open[++ranges->last_id] = {row, now()};
  return ranges->last_id;
}

void end_range(uint64_t id) {
  Locked locked(range_mutex);
  if (!ranges || !ranges->open.count(id)) return;
  OpenRange range = ranges->open[id];
  ranges->open.erase(id);
  trace::bar(range.row, range.start, now(), ACC_SYNC);
}

int push_range(const char *name, nvtxDomainHandle_t domain = nullptr) {
  Locked locked(range_mutex);
  uint64_t id = start_range(name);
  auto &stack = ranges->stacks[{pthread_self(), domain}];
  stack.push_back(id);
  return stack.size() - 1;
}

template <class Handle> Handle handle_for(const char *text) {
  Locked locked(range_mutex);
  if (!ranges) ranges = new Ranges;
  return Handle(ranges->registered.insert(text ? text : "").first->c_str());
}

std::string name_of(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
  int type = attributes ? attributes->messageType : NVTX_MESSAGE_UNKNOWN;
  bool is_text = type == NVTX_MESSAGE_TYPE_ASCII || type == NVTX_MESSAGE_TYPE_REGISTERED;
  std::string message = is_text && attributes->message.ascii ? attributes->message.ascii : "";
  return domain ? reinterpret_cast<const char *>(domain) + (": " + message) : message;
}

}  // namespace

void end_open_ranges() {
  Locked locked(range_mutex);
  while (ranges && !ranges->open.empty()) end_range(ranges->open.begin()->first);
}

}  // namespace acc

using namespace acc;

int nvtxRangePushA(const char *name) { return push_range(name); }
int nvtxRangePushEx(const nvtxEventAttributes_t *attributes) {
  return nvtxDomainRangePushEx(nullptr, attributes);
}
int nvtxRangePop() { return nvtxDomainRangePop(nullptr); }
nvtxRangeId_t nvtxRangeStartA(const char *name) { return start_range(name); }
nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t *attributes) {
  return nvtxDomainRangeStartEx(nullptr, attributes);
}
void nvtxRangeEnd(nvtxRangeId_t id) { end_range(id); }
void nvtxMarkA(const char *name) { end_range(start_range(name)); }
void nvtxMarkEx(const nvtxEventAttributes_t *attributes) { nvtxDomainMarkEx(nullptr, attributes); }

nvtxDomainHandle_t nvtxDomainCreateA(const char *name) {
  return handle_for<nvtxDomainHandle_t>(name);
}
void nvtxDomainDestroy(nvtxDomainHandle_t) {}  // another of that name has the same handle
nvtxStringHandle_t nvtxDomainRegisterStringA(nvtxDomainHandle_t, const char *string) {
  return handle_for<nvtxStringHandle_t>(string);
}
int nvtxDomainRangePushEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
  return push_range(name_of(domain, attributes).c_str(), domain);
}
nvtxRangeId_t nvtxDomainRangeStartEx(nvtxDomainHandle_t domain,
                                     const nvtxEventAttributes_t *attributes) {
  return start_range(name_of(domain, attributes).c_str());
}
void nvtxDomainRangeEnd(nvtxDomainHandle_t, nvtxRangeId_t id) { end_range(id); }
void nvtxDomainMarkEx(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {
  end_range(nvtxDomainRangeStartEx(domain, attributes));
}

int nvtxDomainRangePop(nvtxDomainHandle_t domain) {
  Locked locked(range_mutex);
  if (!ranges) return -1;
  auto &stack = ranges->stacks[{pthread_self(), domain}];
  if (stack.empty()) return -1;
  end_range(stack.back());
  stack.pop_back();
  return stack.size();
}
