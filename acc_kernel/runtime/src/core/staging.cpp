// Copies in the host's memory of device buffers, for an MPI that cannot read a device's. acc_mpi.h
// decides what is staged. Each copy is a transfer of the report, at the line that calls MPI.
#include <atomic>

#include "../checks/watch.h"
#include "api.h"
#include "heap.h"

struct acc_staged {
  acc::Device *owner;
  char *device;
  std::vector<char> copy;
  std::vector<acc::Range> received;  // as offsets: what goes back
  const char *routine;
  const void *caller;
  acc_staged *next;  // of the same call or request
};

namespace acc {
namespace {

struct Kept {
  Mutex mutex;
  std::map<long, acc_staged *> by_request;
};

Kept &kept() {
  static auto &all = *new Kept;
  return all;
}

std::atomic<bool> keeps_any;

Device *owner_of(const void *at) {
  if (heap::is_managed(at)) return nullptr;
  for (Device *device : started_devices()) {
    Locked locked(device->mutex);
    if (!device->shares_memory && (device->owns(at) || device->table.around_device(at)))
      return device;
  }
  return nullptr;
}

// The runs of ones in `mask`. Without a mask, all is one run.
std::vector<Range> marked(const char *mask, size_t bytes) {
  if (!mask) return {{0, bytes}};
  std::vector<Range> runs;
  for (const char *at = mask, *end = mask + bytes; (at = std::find(at, end, 1)) != end;) {
    const char *first = at;
    at = std::find(at, end, 0);
    runs.push_back({uintptr_t(first - mask), uintptr_t(at - mask)});
  }
  return runs;
}

void transfer(acc_staged &staged, Direction direction, const std::vector<Range> &runs) {
  if (runs.empty()) return;
  {
    Selecting selected(*staged.owner);
    Call call(staged.routine, staged.caller);
    for (Range run : runs) {
      char *host = staged.copy.data() + run.first, *device = staged.device + run.first;
      if (direction == TO_HOST) copy_bytes(call.region, direction, host, device, run.size());
      else copy_bytes(call.region, direction, device, host, run.size());
    }
  }
  rebind_current_device();
}

}  // namespace
}  // namespace acc

using namespace acc;

int acc_rt_is_device_memory(const void *at) { return owner_of(at) != nullptr; }

char *acc_rt_stage(acc_staged **list, char *device, long long bytes, int flags, const char *mask,
                   const char *routine, const void *caller) {
  Device *owner = owner_of(device);
  if (!owner)
    said("invalid-argument", place_of_call(routine, caller),
         format("`%s` was given a type that reaches outside its device buffer.", routine))
        .stop();
  auto *staged = new acc_staged{owner, device, std::vector<char>(bytes), {}, routine, caller};
  if (flags & ACC_SITE_WRITES) staged->received = marked(mask, bytes);
  // A buffer that is only received is fetched too, since a shorter message leaves its end as it is.
  transfer(*staged, TO_HOST, marked(nullptr, bytes));
  staged->next = std::exchange(*list, staged);
  return staged->copy.data();
}

void acc_rt_unstage(acc_staged *list) {
  while (list) {
    transfer(*list, TO_DEVICE, list->received);
    delete std::exchange(list, list->next);
  }
}

// Open MPI gives one handle to all the requests that have ended at once, so lists are joined.
void acc_rt_keep_staged(long request, acc_staged *list) {
  Locked locked(kept().mutex);
  acc_staged *last = list;
  while (last->next) last = last->next;
  last->next = std::exchange(kept().by_request[request], list);
  keeps_any = true;
}

int acc_rt_keeps_staged(void) { return keeps_any; }

acc_staged *acc_rt_take_staged(long request) {
  Locked locked(kept().mutex);
  auto found = kept().by_request.extract(request);
  keeps_any = !kept().by_request.empty();
  return found ? found.mapped() : nullptr;
}

void acc_rt_cannot_stage(const char *routine, const void *caller, int on_any_device) {
  if (on_any_device || program.device == ACC_GPU)
    Diagnostic("unstaged", place_of_call(routine, caller), routine).stop();
}
