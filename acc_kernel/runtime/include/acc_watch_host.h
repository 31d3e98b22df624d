/* Under `--check`, the launcher file includes this, and the link wraps these functions: libraries
 * are not instrumented, so their most common accesses to the program's arrays are told here. */
#include "acc_watch.h"

#define ACC_TELL(start, bytes, flags) \
  acc_rt_host_access(start, bytes, flags, __builtin_return_address(0))
typedef __SIZE_TYPE__ acc_size;

#define ACC_WRAP_COPY(name)                                         \
  void *__real_##name(void *, const void *, acc_size);              \
  void *__wrap_##name(void *to, const void *from, acc_size bytes) { \
    ACC_TELL(from, bytes, ACC_SITE_READS);                          \
    ACC_TELL(to, bytes, ACC_SITE_WRITES);                           \
    return __real_##name(to, from, bytes);                          \
  }
ACC_WRAP_COPY(memcpy)
ACC_WRAP_COPY(memmove)

void *__real_memset(void *, int, acc_size);
void *__wrap_memset(void *to, int byte, acc_size bytes) {
  ACC_TELL(to, bytes, ACC_SITE_WRITES);
  return __real_memset(to, byte, bytes);
}

#define ACC_WRAP_FILE(name, flags)                                                 \
  acc_size __real_##name(void *, acc_size, acc_size, void *);                      \
  acc_size __wrap_##name(void *start, acc_size size, acc_size count, void *file) { \
    acc_size done = __real_##name(start, size, count, file);                       \
    ACC_TELL(start, size * done, flags);                                           \
    return done;                                                                   \
  }
ACC_WRAP_FILE(fread, ACC_SITE_WRITES)
ACC_WRAP_FILE(fwrite, ACC_SITE_READS)

#ifdef ACC_FORTRAN_HOST
#define ACC_WRAP_PRINT(type)                                                        \
  void __real__gfortran_transfer_##type##_write(void *, void *, int);               \
  void __wrap__gfortran_transfer_##type##_write(void *unit, void *item, int kind) { \
    ACC_TELL(item, kind, ACC_SITE_READS | ACC_SITE_NUMBER);                         \
    __real__gfortran_transfer_##type##_write(unit, item, kind);                     \
  }
ACC_WRAP_PRINT(real)
ACC_WRAP_PRINT(integer)
ACC_WRAP_PRINT(logical)

typedef struct {
  char *first;
  long offset, element_size;
  int version;
  signed char rank, type;
  short attribute;
  long span;
  struct {
    long stride, lower, upper;
  } dims[];
} acc_descriptor;

static void acc_tell_elements(const acc_descriptor *array, char *at, int rank, const void *caller) {
  if (rank-- == 0)
    return acc_rt_host_access(at, array->element_size, ACC_SITE_READS | ACC_SITE_NUMBER, caller);
  for (long k = 0; k <= array->dims[rank].upper - array->dims[rank].lower; k++)
    acc_tell_elements(array, at + k * array->dims[rank].stride * array->element_size, rank, caller);
}

void __real__gfortran_transfer_array_write(void *, acc_descriptor *, int, acc_size);
void __wrap__gfortran_transfer_array_write(void *unit, acc_descriptor *array, int kind,
                                           acc_size length) {
  acc_tell_elements(array, array->first, array->rank, __builtin_return_address(0));
  __real__gfortran_transfer_array_write(unit, array, kind, length);
}
#endif
