#include "trace.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>

namespace acc::trace {

bool timed, recorded;
unsigned notices;

namespace {

constexpr size_t MOST_BARS = 4096, MOST_SAMPLES = 512, MOST_BYTES = 64 * MIB, GROWTH = 256 * KIB;
// At each end of the run, this many bars stay as they are: a few iterations of a large program.
constexpr int UNMERGED_BARS = 640;
constexpr int64_t SEVERAL_KERNELS = -1;

struct Bar {
  int64_t start, end, busy, bytes, count;
  int32_t row, queue;  // the row's offset in the file
};

struct Sample {
  int64_t start, end, peak, last;  // device memory in use
};

struct Header {
  char magic[8];
  int64_t used, nanoseconds, stopped, truncated, running;
  int64_t launches, bytes_to_device, bytes_to_host, memory;
  int64_t device, units, shared;
  Peaks peaks;
  int64_t bar_count, sample_count;
  int64_t unfinished, unfinished_since;  // a row's offset, SEVERAL_KERNELS or 0
  host::Stopwatch stopwatch;
  char device_name[128];
  Bar bars[MOST_BARS];
  Sample samples[MOST_SAMPLES];
};

Mutex trace_mutex;
Header *header;
int descriptor = -1;
size_t capacity;
Time origin, bar_resolution = MICROSECOND, sample_resolution;
bool wants_totals;
std::map<std::array<uintptr_t, 3>, Row *> *known_rows;

// Space is claimed before it is touched: on a full disk, a store into a hole would be fatal.
bool claim(size_t bytes) {
  if (bytes <= capacity) return true;
  bytes = round_up(bytes, GROWTH);
  if (bytes > MOST_BYTES || (descriptor >= 0 && posix_fallocate(descriptor, 0, bytes) != 0))
    return false;
  capacity = bytes;
  return true;
}

void *map_file(const char *path) {
  descriptor = ::open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  if (descriptor >= 0 && claim(sizeof(Header))) {
    void *memory = mmap(nullptr, MOST_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (memory != MAP_FAILED) return memory;
  }
  fprintf(stderr, "acc: cannot write the trace %s, so there will be no timeline\n", path);
  if (descriptor >= 0) ::close(descriptor);
  descriptor = -1;
  return nullptr;
}

// `acc run` names the file. `acc profile` names a folder, for all the processes that its command
// starts. execution/executables.py reads their names.
std::string chosen_path() {
  if (const char *path = getenv("ACC_KERNEL_TRACE")) return path;
  const char *folder = getenv("ACC_KERNEL_TRACES"), *rank = nullptr;
  if (!folder) return "";
  setvbuf(stdout, nullptr, _IOLBF, 0);  // it is a pipe now, but the user is watching
  for (const char *name : {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID"})
    if (!rank) rank = getenv(name);
  return format("%s/%d_%ld_%d", folder, rank ? atoi(rank) : -1, now(), getpid());
}

void *map_private(void *where) {
  int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (where ? MAP_FIXED : 0);
  void *memory = mmap(where, MOST_BYTES, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory == MAP_FAILED) perror("acc: no memory for the trace"), _exit(1);
  return memory;
}

// A forked child keeps a copy of its own, so that it cannot write into its parent's.
void leave_parent() {
  trace_mutex = Mutex();
  wants_totals = host::is_followed = false;
  if (!recorded) return;
  size_t used = header->used;
  if (pread(descriptor, map_private(header), used, 0) != ssize_t(used)) _exit(1);
  ::close(descriptor);
  descriptor = -1, recorded = timed = false;
}

// Copies a record in. If there is no room the copy is outside the file, and the file says so.
void *append(std::string record) {
  record.resize(round_up(record.size(), 8));
  int64_t size = record.size();
  memcpy(&record[8], &size, 8);
  if (!claim(header->used + size)) {
    header->truncated = 1;
    return memcpy(new char[size], record.data(), size);
  }
  void *copy = memcpy(reinterpret_cast<char *>(header) + header->used, record.data(), size);
  __atomic_store_n(&header->used, header->used + size, __ATOMIC_RELEASE);
  return copy;
}

void append_text(Kind kind, const std::string &text) {
  Locked locked(trace_mutex);
  int64_t start[] = {kind, 0};
  append(std::string(reinterpret_cast<char *>(start), sizeof start) + text);
}

int32_t offset_of(const Row *row) {
  size_t offset = address(row) - address(header);
  return offset < MOST_BYTES ? offset : 0;
}

// Removes the bars from `first` up to the latest ones.
void close_gap(int first) {
  memmove(header->bars + first, header->bars + header->bar_count - UNMERGED_BARS,
          UNMERGED_BARS * sizeof(Bar));
  header->bar_count = first + UNMERGED_BARS;
}

// In the middle of the run, merges the bars of one row and queue that fit within the resolution.
// Returns the time spanned.
Time merge_bars() {
  constexpr size_t SLOTS = 2 * MOST_BARS;
  static int16_t latest[SLOTS];  // by hash of row and queue: the index of its last bar
  std::fill_n(latest, SLOTS, -1);
  Bar *bars = header->bars;
  int kept = UNMERGED_BARS;
  Time span = 0;
  for (int at = kept; at < header->bar_count - UNMERGED_BARS; at++) {
    Bar bar = bars[at];
    span = std::max(span, bar.end);
    size_t slot = (uint32_t(bar.row) * 2654435761u + uint32_t(bar.queue) * 40503u * 256) >> 8;
    auto other = [&](const Bar &b) { return b.row != bar.row || b.queue != bar.queue; };
    while (latest[slot %= SLOTS] >= 0 && other(bars[latest[slot]])) slot++;
    if (latest[slot] >= 0) {
      Bar &last = bars[latest[slot]];
      Time start = std::min(last.start, bar.start), end = std::max(last.end, bar.end);
      if (end - start <= bar_resolution) {
        last.start = start, last.end = end;
        last.busy += bar.busy, last.bytes += bar.bytes, last.count += bar.count;
        continue;
      }
    }
    latest[slot] = kept;
    bars[kept++] = bar;
  }
  close_gap(kept);
  return span;
}

void make_room_for_bars() {
  for (;; bar_resolution *= 2) {
    Time span = merge_bars();
    if (size_t(header->bar_count) <= MOST_BARS * 3 / 4) return;
    if (bar_resolution > span) break;
  }
  // Thousands of queues or names: nothing more can be merged, so the shortest bars go.
  std::sort(header->bars + UNMERGED_BARS, header->bars + header->bar_count - UNMERGED_BARS,
            [](const Bar &a, const Bar &b) { return a.busy > b.busy; });
  close_gap(MOST_BARS / 2);
}

void add_sample(Sample sample) {
  Sample *last = header->sample_count ? &header->samples[header->sample_count - 1] : nullptr;
  if (last && sample.end - last->start <= sample_resolution)
    *last = {last->start, sample.end, std::max(last->peak, sample.peak), sample.last};
  else header->samples[header->sample_count++] = sample;
}

}  // namespace

void open() {
  if (__atomic_load_n(&header, __ATOMIC_ACQUIRE)) return;
  Locked locked(trace_mutex);
  if (header) return;
  std::string path = chosen_path();
  void *memory = path.empty() ? nullptr : map_file(path.c_str());
  unsetenv("ACC_KERNEL_TRACE");  // or a program that this one starts would overwrite it
  recorded = memory;
  wants_totals = parse_size(vendor_setting("TIME"));
  notices = parse_size(vendor_setting("NOTIFY"));
  timed = recorded || wants_totals;
  known_rows = new std::map<std::array<uintptr_t, 3>, Row *>;
  auto *fresh = static_cast<Header *>(memory ? memory : map_private(nullptr));
  fresh->used = sizeof(Header), fresh->nanoseconds = fresh->device = fresh->stopwatch.activity = -1;
  memcpy(fresh->magic, "ACCTRC03", 8);
  origin = now();
  __atomic_store_n(&header, fresh, __ATOMIC_RELEASE);
  pthread_atfork(nullptr, nullptr, leave_parent);
}

void finish() {
  open();
  Locked locked(trace_mutex);
  header->nanoseconds = now() - origin;
  if (!wants_totals) return;
  wants_totals = false;
  std::vector<const Row *> rows;
  for (const auto &entry : *known_rows) rows.push_back(entry.second);
  print_totals(rows);
}

Time began() { return origin; }
host::Stopwatch &stopwatch() { return header->stopwatch; }

void close() {
  munmap(header, MOST_BYTES);
  if (descriptor >= 0) ::close(descriptor);
}

void mark_stopped() { open(), header->stopped = 1; }
void mark_shared() { header->shared = 1; }
void running(const Row *row) { header->running = offset_of(row); }
void kernel_ended() { header->unfinished = 0; }

void kernel_in_progress(const Row *row) {
  if (!timed) return;
  if (!header->unfinished) header->unfinished_since = now() - origin;
  header->unfinished = row ? offset_of(row) : SEVERAL_KERNELS;
}

void describe_device(int kind, const char *name, int units, Peaks peaks) {
  Locked locked(trace_mutex);
  snprintf(header->device_name, sizeof header->device_name, "%s", name);
  header->units = units, header->peaks = peaks, header->device = kind;
}

Row *row(Kind kind, const acc_place *place, const char *name) {
  open();
  Locked locked(trace_mutex);
  Row *&found = (*known_rows)[{uintptr_t(kind), address(place), address(name)}];
  if (found) return found;
  Row fresh = {};
  fresh.kind = kind, fresh.line = place ? place->line : 0;
  fresh.registers = fresh.shared_bytes = fresh.local_bytes = fresh.occupancy = -1;
  std::string record(reinterpret_cast<char *>(&fresh), sizeof fresh);
  for (const char *text : {name, place ? place->file : nullptr, place ? place->directive : nullptr})
    record.append(text ? text : "").push_back('\0');
  return found = static_cast<Row *>(append(record));
}

void count_launch(Row *row, const acc_shape &shape, int queue) {
  Locked locked(trace_mutex);
  row->count++, header->launches++;
  std::copy_n(shape.gangs, 3, row->grid);
  row->block[0] = shape.lanes, row->block[1] = shape.workers, row->block[2] = 1;
  if (notices & NOTIFY_LAUNCH)
    notify("launch kernel", row->file(), row->line, queue,
           format(" name=%s num_gangs=%lld num_workers=%d vector_length=%d", row->name(),
                  shape.gangs[0] * shape.gangs[1] * shape.gangs[2], shape.workers, shape.lanes));
}

void count_transfer(Row *row, size_t bytes, const std::string &section, bool implicit, int queue) {
  Locked locked(trace_mutex);
  row->count++, row->bytes += bytes, row->implicit = implicit;
  (row->kind == TO_DEVICE ? header->bytes_to_device : header->bytes_to_host) += bytes;
  const char *text = section.size() < sizeof row->section ? section.c_str() : "";
  if (row->count > 1 && strcmp(row->section, text) != 0) row->sections_vary = 1;
  strcpy(row->section, text);
  if (notices & NOTIFY_TRANSFER)
    notify(row->kind == TO_DEVICE ? "upload data" : "download data", row->file(), row->line, queue,
           format(" variable=%s bytes=%zu", section.c_str(), bytes));
}

void count_allocation(const acc_place *place, const char *memory, size_t bytes, Time time) {
  Row *found = row(ALLOCATION, place, memory);
  Locked locked(trace_mutex);
  found->count++, found->bytes += bytes, found->nanoseconds += time;
}

void count_unused(Row *row) {
  Locked locked(trace_mutex);
  row->unused++;
}

void bar(Row *row, Time start, Time end, int queue, size_t bytes) {
  if (!timed) return;
  Locked locked(trace_mutex);
  Time busy = std::max<Time>(end - start, 0);
  row->nanoseconds += busy;
  if (size_t(header->bar_count) == MOST_BARS) make_room_for_bars();
  start = std::max<Time>(start - origin, 0);
  header->bars[header->bar_count] = {start, start + busy,   busy, int64_t(bytes),
                                     1,     offset_of(row), queue};
  header->bar_count++;
}

void memory_changed(int64_t bytes) {
  Locked locked(trace_mutex);
  header->memory += bytes;
  if (!recorded) return;
  Time time = now() - origin;
  if (size_t(header->sample_count) == MOST_SAMPLES) {
    sample_resolution = time / (MOST_SAMPLES / 4) + 1;
    header->sample_count = 0;
    for (const Sample &sample : header->samples) add_sample(sample);
  }
  add_sample({time, time, header->memory, header->memory});
}

void diagnostic(const std::string &fields) { append_text(DIAGNOSTIC, fields); }
void object(const char *path) { append_text(OBJECT, std::string(path) + '\0'); }

Stack *stack(const int64_t *frames, int count) {
  // Whoever has the lock may be waiting for the allocator, in which this thread was interrupted.
  if (!trace_mutex.try_lock()) return nullptr;
  int64_t size = sizeof(Stack) + count * sizeof *frames;
  Stack *fresh = nullptr;
  if (header->used + size <= int64_t(MOST_BYTES / 2) && claim(header->used + size)) {
    fresh = new (pointer_to(address(header) + header->used)) Stack{STACK, size};
    memcpy(fresh + 1, frames, count * sizeof *frames);
    __atomic_store_n(&header->used, header->used + size, __ATOMIC_RELEASE);
  }
  trace_mutex.unlock();
  return fresh;
}

}  // namespace acc::trace
