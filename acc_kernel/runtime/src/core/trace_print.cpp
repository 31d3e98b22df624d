// What NV_ACC_NOTIFY and NV_ACC_TIME print on standard error.
#include "diagnostic.h"
#include "trace.h"

namespace acc::trace {

void notify(const char *what, const char *file, int line, int queue, const std::string &details) {
  std::string where = is_source(file) ? format(" file=%s line=%d", file, line) : "";
  if (queue != ACC_SYNC) where += format(" queue=%d", queue);
  fprintf(stderr, "%s%s%s\n", what, where.c_str(), details.c_str());
}

void print_totals(std::vector<const Row *> rows) {
  std::sort(rows.begin(), rows.end(), [](const Row *a, const Row *b) {
    int files = strcmp(a->file(), b->file());
    return files ? files < 0 : a->line != b->line ? a->line < b->line : a < b;
  });
  fflush(stdout);
  fputs("\nAccelerator Kernel Timing data\n", stderr);
  const char *file = "";
  for (const Row *row : rows) {
    if (row->kind > TO_HOST || row->count == 0) continue;
    const char *heading = is_source(row->file()) ? row->file() : "API calls";
    if (strcmp(heading, file) != 0) fprintf(stderr, "%s\n", file = heading);
    long count = row->count, microseconds = row->nanoseconds / MICROSECOND;
    std::string what =
        row->kind == KERNEL
            ? format("kernel launched %ld times, grid [%ldx%ldx%ld], block [%ldx%ld]", count,
                     row->grid[0], row->grid[1], row->grid[2], row->block[0], row->block[1])
            : format("%s of %s: %ld transfers, %s", row->kind == TO_DEVICE ? "copyin" : "copyout",
                     *row->section ? row->section : "data", count,
                     format_bytes(row->bytes).c_str());
    fprintf(stderr, "  %5ld: %s; time(us): total=%ld avg=%ld\n", row->line, what.c_str(),
            microseconds, microseconds / count);
  }
}

}  // namespace acc::trace
