/* The routines of the `openacc` module whose arguments differ from C's.
 *
 * Each ends in a jump to the C routine, whose return address then gives the user's line. */
#pragma GCC optimize("optimize-sibling-calls")
#include <acc_abi.h>
#include <openacc.h>
#include <stdint.h>
#include <string.h>
#include "underscores.h"

/* gfortran's array descriptor. Strides are in units of `span` bytes. */
typedef struct {
  void *first;
  size_t offset, element_size;
  int version;
  signed char rank, type;
  short attribute;
  ptrdiff_t span;
  struct {
    ptrdiff_t stride, lower, upper;
  } dims[];
} descriptor;

static size_t bytes_of(const descriptor *data, const acc_place *place) {
  size_t bytes = data->element_size;
  int has_gaps = 0;
  for (int d = 0; d < data->rank; d++) {
    ptrdiff_t extent = data->dims[d].upper - data->dims[d].lower + 1;
    if (extent <= 0) return 0;
    has_gaps |= extent > 1 && data->dims[d].stride * data->span != (ptrdiff_t)bytes;
    bytes *= extent;
  }
  if (has_gaps)
    acc_rt_say(place, "invalid-argument", "error", NULL,
               "`%s` needs a contiguous array. A directive can move a section with gaps.",
               place->directive);
  return bytes;
}

#define ROUTINE(type, name, variant, call, ...)                                                  \
  type f_##name##variant##_(const descriptor *data, ##__VA_ARGS__) {                             \
    static const acc_place place = {"", 0, 0, #name, 1};                                         \
    size_t bytes = bytes_of(data, &place);                                                       \
    return call;                                                                                 \
  }                                                                                              \
  type f_##name##variant##_4_(const descriptor *data, int bytes, ##__VA_ARGS__) { return call; } \
  type f_##name##variant##_8_(const descriptor *data, size_t bytes, ##__VA_ARGS__) {             \
    return call;                                                                                 \
  }                                                                                              \
  WITH_ANY_UNDERSCORES(f_##name##variant)                                                        \
  WITH_ANY_UNDERSCORES(f_##name##variant##_4)                                                    \
  WITH_ANY_UNDERSCORES(f_##name##variant##_8)

#define DATA_ROUTINE(name)                                                          \
  ROUTINE(void, name, , (void)name(data->first, bytes))                             \
  ROUTINE(void, name##_async, , name##_async(data->first, bytes, queue), int queue) \
  ROUTINE(void, name##_async, _handle, name##_async(data->first, bytes, queue), int64_t queue)

DATA_ROUTINE(acc_copyin)
DATA_ROUTINE(acc_create)
DATA_ROUTINE(acc_copyout)
DATA_ROUTINE(acc_copyout_finalize)
DATA_ROUTINE(acc_delete)
DATA_ROUTINE(acc_delete_finalize)
DATA_ROUTINE(acc_update_device)
DATA_ROUTINE(acc_update_self)
ROUTINE(int, acc_is_present, , acc_is_present(data->first, bytes))

void f_acc_memcpy_d2d(void *to, void *from, int bytes, int to_number, int from_number) {
  acc_memcpy_d2d(to, from, bytes, to_number, from_number);
}

void f_acc_memcpy_d2d_async(void *to, void *from, int bytes, int to_number, int from_number,
                            int queue) {
  acc_memcpy_d2d_async(to, from, bytes, to_number, from_number, queue);
}

static int counted_from_one(int index) { return index < 0 ? index : index + 1; }

int f_acc_wait_any(int count, int *queues) { return counted_from_one(acc_wait_any(count, queues)); }

int f_acc_wait_any_device(int count, int *queues, int number) {
  return counted_from_one(acc_wait_any_device(count, queues, number));
}

int f_acc_wait_any_device_8(int count, const int64_t *handles, int number) {
  int queues[count > 0 ? count : 1];
  for (int at = 0; at < count; at++) queues[at] = handles[at];
  return f_acc_wait_any_device(count, queues, number);
}

int f_acc_wait_any_8(int count, const int64_t *handles) {
  return f_acc_wait_any_device_8(count, handles, acc_get_device_num(acc_get_device_type()));
}

int64_t f_acc_get_default_async(void) { return acc_get_default_async(); }

void f_acc_get_property_string_(int number, int type, int property, char *string, size_t length) {
  const char *value = acc_get_property_string(number, type, property);
  memset(string, ' ', length);
  if (value) memcpy(string, value, strnlen(value, length));
}
WITH_ANY_UNDERSCORES(f_acc_get_property_string)
