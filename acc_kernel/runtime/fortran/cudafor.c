/* The routines of the `cudafor` module. They act on OpenACC's current device, of any kind.
 *
 * Without a GPU a stream is only a number, and waiting for one waits for every queue. With one,
 * the queues are waited for as well: the host may have their copies to finish.
 *
 * Like the module, this is linked only into programs that use it. */
#define _GNU_SOURCE
#include <openacc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { SUCCESS = 0, OUT_OF_MEMORY = 2, INVALID_DEVICE = 101 }; /* CUDA's numbers */
enum { TEXT_LENGTH = 256 };

static int on_gpu(void) { return acc_get_current_cuda_context() != NULL; }

/* It is the runtime's, since a program that imports `dlopen` gets no second look. */
void *acc_rt_driver_function(const char *name);
#define DRIVER(name, parameters, ...) \
  noted(((int(*) parameters)acc_rt_driver_function(#name))(__VA_ARGS__))

static int last_error;

static int noted(int status) {
  if (status != SUCCESS) last_error = status;
  return status;
}

int f_acc_cudaPeekAtLastError(void) { return last_error; }

int f_acc_cudaGetLastError(void) {
  return __atomic_exchange_n(&last_error, SUCCESS, __ATOMIC_RELAXED);
}

/* Fortran's strings are filled with blanks. */
static void set_text(char text[TEXT_LENGTH], const char *value) {
  memset(text, ' ', TEXT_LENGTH);
  if (value) memcpy(text, value, strnlen(value, TEXT_LENGTH));
}

void f_acc_cudaGetErrorString(int status, char text[TEXT_LENGTH]) {
  const char *words = NULL;
  if (status == SUCCESS) words = "no error";
  else if (status == OUT_OF_MEMORY) words = "out of memory";
  else if (status == INVALID_DEVICE) words = "invalid device ordinal";
  else if (on_gpu()) DRIVER(cuGetErrorString, (int, const char **), status, &words);
  set_text(text, words ? words : "unrecognized error code");
}

int f_acc_cudaDriverGetVersion(int *version) {
  *version = 0;
  return on_gpu() ? DRIVER(cuDriverGetVersion, (int *), version) : SUCCESS;
}

/* Programs use the driver with no runtime library between. */
int f_acc_cudaRuntimeGetVersion(int *version) { return f_acc_cudaDriverGetVersion(version); }

/* A report covers the whole run, so there is nothing to start or stop. */
void f_acc_cudaProfiler(void) {}

int f_acc_cudaGetDeviceCount(int *count) {
  *count = acc_get_num_devices(acc_get_device_type());
  return SUCCESS;
}

static int exists(int number) {
  return number >= 0 && number < acc_get_num_devices(acc_get_device_type());
}

int f_acc_cudaGetDevice(int *number) {
  *number = acc_get_device_num(acc_get_device_type());
  return SUCCESS;
}

int f_acc_cudaSetDevice(int number) {
  if (!exists(number)) return noted(INVALID_DEVICE);
  acc_set_device_num(number, acc_get_device_type());
  return SUCCESS;
}

/* Only a GPU has attributes. */
int f_acc_cudaDeviceGetAttribute(int *value, int attribute, int number) {
  *value = 0;
  if (!exists(number)) return noted(INVALID_DEVICE);
  if (!on_gpu()) return SUCCESS;
  int device, status = DRIVER(cuDeviceGet, (int *, int), &device, number);
  return status ? status
                : DRIVER(cuDeviceGetAttribute, (int *, int, int), value, attribute, device);
}

/* `cudaDeviceProp` of toolchain/nvidia_modules.py, and the driver's numbers for its integers. */
static const int ATTRIBUTES[] = {75, 76, 16, 10, 1,  39, 2,  3,  4,  5,  6,  7,
                                 8,  9,  12, 13, 36, 37, 38, 32, 31, 40, 83, 33};
enum { ATTRIBUTE_COUNT = sizeof ATTRIBUTES / sizeof *ATTRIBUTES };
typedef struct {
  char name[TEXT_LENGTH];
  int64_t memory;
  int attributes[ATTRIBUTE_COUNT];
} Properties;

int f_acc_cudaGetDeviceProperties(Properties *properties, int number) {
  if (!exists(number)) return noted(INVALID_DEVICE);
  acc_device_t type = acc_get_device_type();
  *properties = (Properties){.memory = acc_get_property(number, type, acc_property_memory)};
  set_text(properties->name, acc_get_property_string(number, type, acc_property_name));
  int status = SUCCESS;
  for (int at = 0; at < ATTRIBUTE_COUNT && status == SUCCESS; at++)
    status = f_acc_cudaDeviceGetAttribute(&properties->attributes[at], ATTRIBUTES[at], number);
  return status;
}

int f_acc_cudaMemGetInfo(int64_t *available, int64_t *total) {
  acc_device_t type = acc_get_device_type();
  *available = acc_get_property(acc_get_device_num(type), type, acc_property_free_memory);
  *total = acc_get_property(acc_get_device_num(type), type, acc_property_memory);
  return SUCCESS;
}

int f_acc_cudaDeviceSynchronize(void) {
  acc_wait_all();
  return on_gpu() ? DRIVER(cuCtxSynchronize, (void)) : SUCCESS;
}

int f_acc_cudaStreamCreateWithFlags(void **stream, int flags) {
  *stream = NULL;
  return on_gpu() ? DRIVER(cuStreamCreate, (void **, unsigned), stream, flags) : SUCCESS;
}

int f_acc_cudaStreamCreate(void **stream) { return f_acc_cudaStreamCreateWithFlags(stream, 0); }

int f_acc_cudaStreamSynchronize(void *stream) {
  acc_wait_all();
  return on_gpu() ? DRIVER(cuStreamSynchronize, (void *), stream) : SUCCESS;
}

int f_acc_cudaStreamDestroy(void *stream) {
  acc_wait_all();
  return on_gpu() ? DRIVER(cuStreamDestroy_v2, (void *), stream) : SUCCESS;
}

/* An event is the driver's on a GPU, and otherwise a time on the host's clock. */
int f_acc_cudaEventCreate(void **event) {
  if (on_gpu()) return DRIVER(cuEventCreate, (void **, unsigned), event, 0);
  return (*event = calloc(1, sizeof(struct timespec))) ? SUCCESS : noted(OUT_OF_MEMORY);
}

int f_acc_cudaEventRecord(void *event, void *stream) {
  if (on_gpu()) return DRIVER(cuEventRecord, (void *, void *), event, stream);
  acc_wait_all();
  return clock_gettime(CLOCK_MONOTONIC, event);
}

int f_acc_cudaEventSynchronize(void *event) {
  acc_wait_all();
  return on_gpu() ? DRIVER(cuEventSynchronize, (void *), event) : SUCCESS;
}

int f_acc_cudaEventElapsedTime(float *milliseconds, void *start, void *end) {
  if (on_gpu())
    return DRIVER(cuEventElapsedTime, (float *, void *, void *), milliseconds, start, end);
  const struct timespec *from = start, *to = end;
  *milliseconds = (to->tv_sec - from->tv_sec) * 1e3 + (to->tv_nsec - from->tv_nsec) / 1e6;
  return SUCCESS;
}

int f_acc_cudaEventDestroy(void *event) {
  if (on_gpu()) return DRIVER(cuEventDestroy_v2, (void *), event);
  free(event);
  return SUCCESS;
}
