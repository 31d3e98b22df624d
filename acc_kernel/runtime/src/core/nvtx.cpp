// NVTX ranges, which become bars of the timeline's host lane.
#pragma GCC visibility push(default)
#include "nvtx3/nvToolsExt.h"
#pragma GCC visibility pop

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
  std::map<pthread_t, std::vector<uint64_t>> stacks;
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

int push_range(const char *name) {
  Locked locked(range_mutex);
  uint64_t id = start_range(name);
  auto &stack = ranges->stacks[pthread_self()];
  stack.push_back(id);
  return stack.size() - 1;
}

const char *message_of(const nvtxEventAttributes_t *attributes) {
  return attributes && attributes->messageType == NVTX_MESSAGE_TYPE_ASCII
             ? attributes->message.ascii
             : "";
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
  return push_range(message_of(attributes));
}
nvtxRangeId_t nvtxRangeStartA(const char *name) { return start_range(name); }
nvtxRangeId_t nvtxRangeStartEx(const nvtxEventAttributes_t *attributes) {
  return start_range(message_of(attributes));
}
void nvtxRangeEnd(nvtxRangeId_t id) { end_range(id); }
void nvtxMarkA(const char *name) { end_range(start_range(name)); }
void nvtxMarkEx(const nvtxEventAttributes_t *attributes) {
  end_range(start_range(message_of(attributes)));
}

int nvtxRangePop() {
  Locked locked(range_mutex);
  if (!ranges || ranges->stacks[pthread_self()].empty()) return -1;
  auto &stack = ranges->stacks[pthread_self()];
  end_range(stack.back());
  stack.pop_back();
  return stack.size();
}
