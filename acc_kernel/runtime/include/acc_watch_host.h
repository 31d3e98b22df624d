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

#define ACC_TELL_STRING(string) acc_rt_host_string(string, -1, __builtin_return_address(0))
/* `told` is an expression that tells of the accesses. */
#define ACC_WRAP(result, name, parameters, arguments, told) \
  result __real_##name parameters;                          \
  result __wrap_##name parameters { return told, __real_##name arguments; }
ACC_WRAP(int, puts, (const char *s), (s), ACC_TELL_STRING(s))
ACC_WRAP(int, fputs, (const char *s, void *file), (s, file), ACC_TELL_STRING(s))
ACC_WRAP(acc_size, strlen, (const char *s), (s), ACC_TELL_STRING(s))
ACC_WRAP(int, strcmp, (const char *a, const char *b), (a, b),
         (ACC_TELL_STRING(a), ACC_TELL_STRING(b)))
ACC_WRAP(int, memcmp, (const void *a, const void *b, acc_size bytes), (a, b, bytes),
         (ACC_TELL(a, bytes, ACC_SITE_READS), ACC_TELL(b, bytes, ACC_SITE_READS)))
ACC_WRAP(char *, strcpy, (char *to, const char *from), (to, from),
         (ACC_TELL_STRING(from), ACC_TELL(to, __real_strlen(from) + 1, ACC_SITE_WRITES)))

/* The parameters end with `format`. Where GCC fortifies a call, it also passes a `level`. */
#define ACC_WRAP_PRINTF(name, printed, ...)                              \
  int __wrap_##name(__VA_ARGS__, ...) {                                  \
    __builtin_va_list arguments;                                         \
    __builtin_va_start(arguments, format);                               \
    acc_rt_host_printed(format, arguments, __builtin_return_address(0)); \
    int count = printed;                                                 \
    __builtin_va_end(arguments);                                         \
    return count;                                                        \
  }
ACC_WRAP_PRINTF(printf, __builtin_vprintf(format, arguments), const char *format)
ACC_WRAP_PRINTF(__printf_chk, __builtin_vprintf(format, arguments), int level, const char *format)
ACC_WRAP_PRINTF(fprintf, __builtin_vfprintf(file, format, arguments), void *file,
                const char *format)
ACC_WRAP_PRINTF(__fprintf_chk, __builtin_vfprintf(file, format, arguments), void *file, int level,
                const char *format)

#ifdef ACC_CPP_HOST
/* `std::cout <<` of characters and their count, of a C string, and of a `std::string`. */
typedef struct {
  const char *characters;
  acc_size length;
} acc_string;
ACC_WRAP(void *, _ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l,
         (void *out, const char *s, long count), (out, s, count),
         ACC_TELL(s, count, ACC_SITE_READS))
ACC_WRAP(void *, _ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc,
         (void *out, const char *s), (out, s), ACC_TELL_STRING(s))
ACC_WRAP(
    void *,
    _ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostreamIT_T0_ES7_RKNSt7__cxx1112basic_stringIS4_S5_T1_EE,
    (void *out, const acc_string *s), (out, s), ACC_TELL(s->characters, s->length, ACC_SITE_READS))
/* The same of a `std::complex`, which is passed by reference. `code` is its mangled `type`. */
#define ACC_WRAP_COMPLEX(type, code)                                                    \
  ACC_WRAP_NUMBERS(                                                                     \
      _ZStlsI##code##cSt11char_traitsIcEERSt13basic_ostreamIT0_T1_ES6_RKSt7complexIT_E, \
      2 * sizeof(type))
#define ACC_WRAP_NUMBERS(name, bytes)                          \
  ACC_WRAP(void *, name, (void *out, const void *z), (out, z), \
           ACC_TELL(z, bytes, ACC_SITE_READS | ACC_SITE_NUMBER))
ACC_WRAP_COMPLEX(float, f)
ACC_WRAP_COMPLEX(double, d)
#endif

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
ACC_WRAP(void, _gfortran_transfer_complex_write, (void *unit, void *item, int kind),
         (unit, item, kind), ACC_TELL(item, 2 * kind, ACC_SITE_READS | ACC_SITE_NUMBER))
ACC_WRAP(void, _gfortran_transfer_character_write, (void *unit, void *item, acc_size length),
         (unit, item, length), ACC_TELL(item, length, ACC_SITE_READS))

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
