// OpenMP's device routines, on the same devices and present table. Its host routines are libgomp's.
// The host's number is one more than the last device's.
#include "api.h"

using namespace acc;

namespace {

int target_count() { return own_type() == ACC_TYPE_NVIDIA ? device_count() : 0; }
bool is_host(int number) { return number < 0 || number >= target_count(); }

// Runs `work` in a region on the device with that number.
template <class Work> auto on_device(int number, const acc_place *place, const Work &work) {
  struct Ending {
    ~Ending() { acc_rt_end(), rebind_current_device(); }
  } ending;
  if (is_host(number)) return work(*acc_rt_begin(place, 0, ACC_SYNC));
  Selecting selected(*device_numbered(number, place));
  return work(*acc_rt_begin(place, 1, ACC_SYNC));
}

}  // namespace

acc_region *acc_rt_begin_on(const acc_place *place, int condition, int queue, int number) {
  if (target_count() == 0) return acc_rt_begin(place, condition, queue);
  if (is_host(number)) return acc_rt_begin(place, 0, queue);
  Selecting selected(*device_numbered(number, place));
  return acc_rt_begin(place, condition, queue);
}

ACC_EXPORT int omp_get_num_devices() { return target_count(); }
ACC_EXPORT int omp_get_initial_device() { return target_count(); }
ACC_EXPORT int omp_get_device_num() { return target_count(); }
ACC_EXPORT int omp_is_initial_device() { return 1; }
ACC_EXPORT int omp_get_default_device() {
  return current_type() == ACC_TYPE_NVIDIA ? current_number() : target_count();
}

ACC_EXPORT void omp_set_default_device(int number) {
  if (target_count() > 0)
    acc_rt_control(ACC_PLACE, ACC_SET, is_host(number) ? ACC_TYPE_HOST : ACC_TYPE_NVIDIA, number,
                   ACC_ALL_QUEUES);
}

ACC_EXPORT void *omp_target_alloc(size_t bytes, int number) {
  return on_device(number, ACC_PLACE,
                   [&](Region &region) { return allocate_for_program(region, bytes); });
}

ACC_EXPORT void omp_target_free(void *device, int number) {
  on_device(number, ACC_PLACE, [&](Region &region) { free_for_program(region, device); });
}

ACC_EXPORT void *omp_get_mapped_ptr(const void *host, int number) {
  return on_device(number, ACC_PLACE,
                   [&](Region &region) { return acc_rt_find(&region, host, 1); });
}

ACC_EXPORT int omp_target_is_present(const void *host, int number) {
  return on_device(number, ACC_PLACE,
                   [&](Region &region) { return device_address(region, host, 0) != nullptr; });
}

ACC_EXPORT int omp_target_associate_ptr(const void *host, const void *device, size_t bytes,
                                        size_t offset, int number) {
  on_device(number, ACC_PLACE, [&](Region &region) {
    map_data(region, host, pointer_to(address(device) + offset), bytes);
  });
  return 0;
}

ACC_EXPORT int omp_target_disassociate_ptr(const void *host, int number) {
  on_device(number, ACC_PLACE, [&](Region &region) { unmap_data(region, host); });
  return 0;
}

ACC_EXPORT int omp_target_memcpy(void *to, const void *from, size_t bytes, size_t to_offset,
                                 size_t from_offset, int to_number, int from_number) {
  const acc_place *place = ACC_PLACE;
  auto copy = [&](int number, Direction direction, void *target, const void *source) {
    on_device(number, place,
              [&](Region &region) { copy_bytes(region, direction, target, source, bytes); });
  };
  to = pointer_to(address(to) + to_offset), from = pointer_to(address(from) + from_offset);
  if (is_host(from_number)) copy(to_number, TO_DEVICE, to, from);
  else if (is_host(to_number)) copy(from_number, TO_HOST, to, from);
  else if (to_number == from_number) copy(to_number, ON_DEVICE, to, from);
  else {
    std::vector<char> buffer(bytes);
    copy(from_number, TO_HOST, buffer.data(), from), copy(to_number, TO_DEVICE, to, buffer.data());
  }
  return 0;
}

// As gfortran's `omp_lib` names them.
ACC_EXPORT int omp_get_num_devices_() { return omp_get_num_devices(); }
ACC_EXPORT int omp_get_initial_device_() { return omp_get_initial_device(); }
ACC_EXPORT int omp_get_device_num_() { return omp_get_device_num(); }
ACC_EXPORT int omp_is_initial_device_() { return omp_is_initial_device(); }
ACC_EXPORT int omp_get_default_device_() { return omp_get_default_device(); }
ACC_EXPORT void omp_set_default_device_(const int *number) { omp_set_default_device(*number); }
