// The program's side of `--share`. sharing/exchange.py writes the file, and reads it afterwards.
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "../checks/checks.h"

using namespace acc;

namespace {

// One variable's part of the file. Unless it is on the GPU, its value follows, then room for the
// value that it ends with.
struct Slot {
  int64_t returned, on_gpu, offset_in_block;
  char block[64];  // a CUDA IPC handle
};

struct Loan {
  void *variable;
  size_t bytes, slot;
  int file;
  pid_t owner;
};

template <class Call> bool move_all(Call call, int file, void *start, size_t bytes, size_t offset) {
  for (size_t done = 0; done < bytes;) {
    ssize_t moved = call(file, static_cast<char *>(start) + done, bytes - done, offset + done);
    if (moved <= 0 && !(moved < 0 && errno == EINTR)) return false;
    done += std::max<ssize_t>(moved, 0);
  }
  return true;
}

void give_back(int, void *argument) {
  const Loan &loan = *static_cast<Loan *>(argument);
  int64_t returned = 1;
  if (getpid() == loan.owner && !depth_inside)
    checks::handing_back(Range::of(loan.variable, loan.bytes));
  if (getpid() == loan.owner &&
      move_all(pwrite, loan.file, loan.variable, loan.bytes, loan.slot + sizeof(Slot) + loan.bytes))
    move_all(pwrite, loan.file, &returned, sizeof returned, loan.slot);
}

void require(bool done) {
  if (!done)
    said("file", nullptr, format("The shared variables cannot be read: %s.", strerror(errno)))
        .stop();
}

}  // namespace

ACC_EXPORT void acc_rt_share(void *variable, size_t bytes, const char *path, size_t at) {
  static int file = open(path, O_RDWR | O_CLOEXEC);
  Slot slot;
  require(file >= 0 && move_all(pread, file, &slot, sizeof slot, at));
  if (slot.on_gpu) {
    // Zeros would pass for values. Only the start is filled, since touching memory takes time.
    for (size_t byte = 0; byte < std::min(bytes, 4 * MIB); byte++)
      static_cast<char *>(variable)[byte] = POISON >> byte % 4 * 8;
    char *block = static_cast<char *>(acc_rt_open_shared(slot.block));
    return acc_map_data(variable, block + slot.offset_in_block, bytes);
  }
  slot.returned = 0;  // an earlier run of a sweep may have set it
  require(move_all(pwrite, file, &slot, sizeof slot, at));
  require(move_all(pread, file, variable, bytes, at + sizeof slot));
  checks::share(Range::of(variable, bytes));
  on_exit(give_back, new Loan{variable, bytes, at, file, getpid()});
}
