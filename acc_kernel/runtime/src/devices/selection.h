// Which device a host thread uses. A program is built for one kind of device; it may choose among
// several of that kind, or choose the host.
#pragma once

#include "device.h"

namespace acc {

// The acc_device_t of the program's kind of device.
int own_type();
int current_type();
// Whether `type` means the program's kind of device, rather than the host or nothing.
bool names_own_device(int type);
int device_count();
int current_number();
// The number by which a program can name the queue of a bare `async`, until it sets another.
constexpr int INITIAL_QUEUE = 1 << 30;
int default_queue();

// Null if the thread has chosen the host. It may not have started.
Device *current_device();
// After a look at another device: CUDA libraries use whichever was bound last.
void rebind_current_device();
Device *device_numbered(int number, const acc_place *);

// It is not on the heap, because signal handlers and the allocator hook need it.
struct DeviceList {
  int count = 0;
  Device *devices[MOST_DEVICES];

  Device **begin() { return devices; }
  Device **end() { return devices + count; }
};
DeviceList started_devices();
// Vacates the device that was warmed. False if that fails, or if the program has opened another.
bool vacate_devices();

// Makes `device` the current one, until the end of the scope.
class Selecting {
 public:
  explicit Selecting(const Device &);
  ~Selecting();

 private:
  int type_, number_;
};

}  // namespace acc
