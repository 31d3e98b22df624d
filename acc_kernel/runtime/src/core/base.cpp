#include "base.h"

#include <sched.h>
#include <time.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

namespace acc {

acc_program program = {ACC_SERIAL, 0, ACC_CHECK_DEFAULT, 0, nullptr, nullptr};
__thread int depth_inside;

std::vector<const acc_program *> &linked_programs() {
  static auto *all = new std::vector<const acc_program *>;  // it must outlast every exit handler
  return *all;
}

Time now() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

std::string vformat(const char *pattern, va_list arguments) {
  char text[2048];
  vsnprintf(text, sizeof text, pattern, arguments);
  return text;
}

std::string format(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  std::string text = vformat(pattern, arguments);
  va_end(arguments);
  return text;
}

std::string format_bytes(size_t bytes) {
  if (bytes < 10000) return format("%zu bytes", bytes);
  const char *unit = "kMGTPE";
  size_t tenths = bytes / 100;
  for (; tenths >= 10000; tenths /= 1000) unit++;
  return format("%zu.%zu %cB", tenths / 10, tenths % 10, *unit);
}

const char *vendor_setting(const char *name) {
  for (const char *prefix : {"NVCOMPILER", "NV", "PGI"})
    if (const char *value = getenv(format("%s_ACC_%s", prefix, name).c_str())) return value;
  return nullptr;
}

size_t parse_size(const char *text) {
  if (!text) return 0;
  char *unit;
  size_t bytes = strtoull(text, &unit, 10);
  const char *units = "KMGT", *found = *unit ? strchr(units, toupper(*unit)) : nullptr;
  return found ? bytes << 10 * (found - units + 1) : bytes;
}

// The first two numbers of a control group's file; 0 where it has none, or says "max".
static std::pair<size_t, size_t> read_quota(const char *name) {
  std::pair<size_t, size_t> numbers;
  if (FILE *file = fopen(format("/sys/fs/cgroup/%s", name).c_str(), "re")) {
    if (fscanf(file, "%zu %zu", &numbers.first, &numbers.second) < 1) numbers = {};
    fclose(file);
  }
  return numbers;
}

int usable_cores() {
  cpu_set_t allowed;
  size_t cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                     ? CPU_COUNT(&allowed)
                     : sysconf(_SC_NPROCESSORS_ONLN);
  auto [quota, period] = read_quota("cpu.max");
  if (quota && period) cores = std::min(cores, (quota + period - 1) / period);
  return std::max<int>(cores, 1);
}

size_t usable_memory() {
  size_t installed = size_t(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  size_t quota = read_quota("memory.max").first;
  return quota ? std::min(installed, quota) : installed;
}

bool is_resident(uintptr_t at) {
  unsigned char state = 1;
  mincore(pointer_to(at / getpagesize() * getpagesize()), 1, &state);
  return state & 1;
}

// It keeps the value, and takes one fault where a load and a store would take two.
static void touch(volatile char *at) { __atomic_fetch_or(at, 0, __ATOMIC_RELAXED); }

bool faults_when_written(volatile char *at) {
  rusage before = {}, after = {};
  getrusage(RUSAGE_THREAD, &before);
  touch(at);
  getrusage(RUSAGE_THREAD, &after);
  return after.ru_minflt > before.ru_minflt;
}

Time touch_pages(volatile char *start, size_t bytes) {
  Time begun = now();
  for (size_t at = 0; at < bytes; at += 4 * KIB) touch(start + at);
  return now() - begun;
}

}  // namespace acc
