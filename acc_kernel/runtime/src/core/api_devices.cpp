// The routines of openacc.h that choose devices and wait for queues.
#include <sched.h>

#include "api.h"

using namespace acc;

namespace {

bool test_queue(Region &region, int number, int id) {
  if (!region.device) return true;
  Device &device = *device_numbered(number, region.place);
  if (!device.started) return true;
  Using held(device);
  bool all_done = true;
  if (id == ACC_ALL_QUEUES)
    for (Queue *queue : device.busy_queues()) all_done &= device.test(*queue);
  else if (Queue *queue = device.existing_queue(resolve_queue(id, region.place)))
    all_done = device.test(*queue);
  return all_done;
}

int wait_for_any(Region &region, int count, const int *queues, int number) {
  for (bool any = true; any; sched_yield()) {
    any = false;
    for (int at = 0; at < count; at++) {
      if (queues[at] == ACC_SYNC) continue;
      if (test_queue(region, number, queues[at])) return at;
      any = true;
    }
  }
  return -1;
}

Device *device_for_property(int number, int type, const acc_place *place) {
  if (type == acc_device_current) number = ACC_THIS_DEVICE;
  if (!names_own_device(type) || number >= device_count()) return nullptr;
  Device *device = device_numbered(number, place);
  device->start(place);
  return device;
}

void control(const acc_place *place, int what, int type, int number = ACC_THIS_DEVICE) {
  acc_rt_control(place, what, type, number, ACC_ALL_QUEUES);
}

}  // namespace

int acc_get_num_devices(acc_device_t type) {
  if (type == acc_device_current || type == acc_device_default)
    type = acc_device_t(type == acc_device_current ? current_type() : own_type());
  if (type == acc_device_host) return 1;
  bool accelerator = type == acc_device_not_host && own_type() == ACC_TYPE_NVIDIA;
  return accelerator || int(type) == own_type() ? device_count() : 0;
}

acc_device_t acc_get_device_type() { return acc_device_t(current_type()); }
acc_device_t acc_get_device() { return acc_get_device_type(); }
int acc_get_device_num(acc_device_t type) { return names_own_device(type) ? current_number() : 0; }
int acc_on_device(acc_device_t type) { return type == acc_device_host; }

void acc_set_device_type(acc_device_t type) { control(ACC_PLACE, ACC_SET, type); }
void acc_set_device(acc_device_t type) { control(ACC_PLACE, ACC_SET, type); }
void acc_set_device_num(int number, acc_device_t type) {
  control(ACC_PLACE, ACC_SET, type, std::max(number, -1));
}
void acc_init(acc_device_t type) { control(ACC_PLACE, ACC_INIT, type); }
void acc_init_device(int number, acc_device_t type) { control(ACC_PLACE, ACC_INIT, type, number); }
void acc_shutdown(acc_device_t type) { control(ACC_PLACE, ACC_SHUTDOWN, type); }
void acc_shutdown_device(int number, acc_device_t type) {
  control(ACC_PLACE, ACC_SHUTDOWN, type, number);
}

size_t acc_get_property(int number, acc_device_t type, acc_device_property_t property) {
  Device *device = device_for_property(number, type, ACC_PLACE);
  if (property == acc_property_shared_memory_support)
    return device ? device->shares_memory : type == acc_device_host;
  if (!device || device->shares_memory) return 0;
  size_t value = 0;
  {
    Using held(*device);
    if (property == acc_property_memory) value = device->memory_limit;
    if (property == acc_property_free_memory) value = device->free_memory();
  }
  rebind_current_device();
  return value;
}

const char *acc_get_property_string(int number, acc_device_t type, acc_device_property_t property) {
  Device *device = device_for_property(number, type, ACC_PLACE);
  rebind_current_device();
  if (!device && type != acc_device_current && acc_get_num_devices(type) <= number) return nullptr;
  if (property == acc_property_name) return device ? device->name.c_str() : "host";
  if (property == acc_property_vendor)
    return device && program.device == ACC_GPU ? "NVIDIA" : "acc-kernel";
  if (property == acc_property_driver) return device ? device->driver.c_str() : "none";
  return nullptr;
}

int acc_get_default_async() { return default_queue(); }
void acc_set_default_async(int queue) {
  acc_rt_control(ACC_PLACE, ACC_SET, ACC_TYPE_NONE, ACC_THIS_DEVICE, queue);
}

int acc_async_test(int queue) { return test_queue(ACC_CALL, ACC_THIS_DEVICE, queue); }
int acc_async_test_device(int queue, int number) { return test_queue(ACC_CALL, number, queue); }
int acc_async_test_all() { return test_queue(ACC_CALL, ACC_THIS_DEVICE, ACC_ALL_QUEUES); }
int acc_async_test_all_device(int number) { return test_queue(ACC_CALL, number, ACC_ALL_QUEUES); }
int acc_wait_any(int count, int queues[]) {
  return wait_for_any(ACC_CALL, count, queues, ACC_THIS_DEVICE);
}
int acc_wait_any_device(int count, int queues[], int number) {
  return wait_for_any(ACC_CALL, count, queues, number);
}

void acc_wait(int queue) { acc_rt_wait(&ACC_CALL, ACC_THIS_DEVICE, queue); }
void acc_async_wait(int queue) { acc_rt_wait(&ACC_CALL, ACC_THIS_DEVICE, queue); }
void acc_wait_device(int queue, int number) { acc_rt_wait(&ACC_CALL, number, queue); }
void acc_wait_async(int queue, int waiter) {
  acc_rt_wait(&ACC_CALL_ON(waiter), ACC_THIS_DEVICE, queue);
}
void acc_wait_device_async(int queue, int waiter, int number) {
  acc_rt_wait(&ACC_CALL_ON(waiter), number, queue);
}
void acc_wait_all() { acc_rt_wait(&ACC_CALL, ACC_THIS_DEVICE, ACC_ALL_QUEUES); }
void acc_async_wait_all() { acc_rt_wait(&ACC_CALL, ACC_THIS_DEVICE, ACC_ALL_QUEUES); }
void acc_wait_all_device(int number) { acc_rt_wait(&ACC_CALL, number, ACC_ALL_QUEUES); }
void acc_wait_all_async(int waiter) {
  acc_rt_wait(&ACC_CALL_ON(waiter), ACC_THIS_DEVICE, ACC_ALL_QUEUES);
}
void acc_wait_all_device_async(int waiter, int number) {
  acc_rt_wait(&ACC_CALL_ON(waiter), number, ACC_ALL_QUEUES);
}
