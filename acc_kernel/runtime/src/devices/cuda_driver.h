// The part of CUDA's driver API that we call, loaded when a GPU is first wanted. Declaring it here
// lets the runtime build where there is no CUDA toolkit.
#pragma once

#include "../core/base.h"

namespace acc::cuda {

using Result = int;
using Context = struct ContextHandle *;
using Module = struct ModuleHandle *;
using Function = struct FunctionHandle *;
using Stream = struct StreamHandle *;
using Event = struct EventHandle *;

enum : Result {
  SUCCESS = 0,
  INVALID_VALUE = 1,
  OUT_OF_MEMORY = 2,
  DEINITIALIZED = 4,
  DEVICE_UNAVAILABLE = 46,
  NO_BINARY_FOR_GPU = 209,
  UNSUPPORTED_PTX_VERSION = 222,
  NOT_FOUND = 500,
  NOT_READY = 600,
  ILLEGAL_ADDRESS = 700,
  LAUNCH_TIMEOUT = 702,
  ASSERT = 710,
  HARDWARE_STACK_ERROR = 714,
  MISALIGNED_ADDRESS = 716,
  LAUNCH_FAILED = 719,
};
enum {
  CLOCK_RATE = 13,
  MULTIPROCESSOR_COUNT = 16,
  MEMORY_CLOCK_RATE = 36,
  GLOBAL_MEMORY_BUS_WIDTH = 37,
  MAX_THREADS_PER_MULTIPROCESSOR = 39,
  COMPUTE_CAPABILITY_MAJOR = 75,
  COMPUTE_CAPABILITY_MINOR = 76,
  SINGLE_TO_DOUBLE_RATIO = 87,
  CONCURRENT_MANAGED_ACCESS = 89
};
enum { MAX_THREADS_PER_BLOCK = 0, SHARED_SIZE_BYTES = 1, LOCAL_SIZE_BYTES = 3, NUM_REGS = 4 };
enum { STACK_SIZE = 0, PRINTF_FIFO_SIZE = 1, MALLOC_HEAP_SIZE = 2 };
enum { MEMORYTYPE_HOST = 1, MEMORYTYPE_DEVICE = 2 };
enum { POINTER_MEMORY_TYPE = 2 };
enum {
  PORTABLE = 1,
  DEVICEMAP = 2,
  ATTACH_GLOBAL = 1,
  NON_BLOCKING = 1,
  DISABLE_TIMING = 2,
  LAZY_PEER_ACCESS = 1
};

// CUDA_MEMCPY2D. A device address is an integer there, of the size of a pointer.
struct Copy2D {
  struct Side {
    size_t x, y;
    int memory_type;
    const void *host, *device, *array;
    size_t pitch;
  } from, to;
  size_t width, height;
};

struct IpcHandle {
  char bytes[64];
};

// Each is: the name without "cu", the suffix of its symbol, and its parameters.
#define ACC_CUDA_FUNCTIONS(F)                                                                \
  F(Init, "", (unsigned))                                                                    \
  F(DriverGetVersion, "", (int *))                                                           \
  F(GetErrorName, "", (Result, const char **))                                               \
  F(GetErrorString, "", (Result, const char **))                                             \
  F(DeviceGetCount, "", (int *))                                                             \
  F(DeviceGet, "", (int *, int))                                                             \
  F(DeviceGetName, "", (char *, int, int))                                                   \
  F(DeviceGetPCIBusId, "", (char *, int, int))                                               \
  F(DeviceGetAttribute, "", (int *, int, int))                                               \
  F(DevicePrimaryCtxRetain, "", (Context *, int))                                            \
  F(CtxSetCurrent, "", (Context))                                                            \
  F(CtxSetLimit, "", (int, size_t))                                                          \
  F(CtxGetLimit, "", (size_t *, int))                                                        \
  F(CtxSynchronize, "", ())                                                                  \
  F(ModuleUnload, "", (Module))                                                              \
  F(ModuleLoad, "", (Module *, const char *))                                                \
  F(ModuleLoadData, "", (Module *, const void *))                                            \
  F(ModuleGetFunction, "", (Function *, Module, const char *))                               \
  F(FuncGetAttribute, "", (int *, int, Function))                                            \
  F(OccupancyMaxActiveBlocksPerMultiprocessor, "", (int *, Function, int, size_t))           \
  F(LaunchKernel, "",                                                                        \
    (Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, \
     void **, void **))                                                                      \
  F(MemGetInfo, "_v2", (size_t *, size_t *))                                                 \
  F(MemAlloc, "_v2", (char **, size_t))                                                      \
  F(MemAllocManaged, "", (char **, size_t, unsigned))                                        \
  F(MemFree, "_v2", (char *))                                                                \
  F(MemHostAlloc, "", (char **, size_t, unsigned))                                           \
  F(MemFreeHost, "", (char *))                                                               \
  F(MemHostRegister, "_v2", (char *, size_t, unsigned))                                      \
  F(MemHostUnregister, "", (char *))                                                         \
  F(PointerGetAttribute, "", (void *, int, const void *))                                    \
  F(IpcOpenMemHandle, "_v2", (char **, IpcHandle, unsigned))                                 \
  F(MemcpyHtoDAsync, "_v2", (char *, const char *, size_t, Stream))                          \
  F(MemcpyDtoHAsync, "_v2", (char *, const char *, size_t, Stream))                          \
  F(MemcpyDtoDAsync, "_v2", (char *, const char *, size_t, Stream))                          \
  F(Memcpy2DAsync, "_v2", (const Copy2D *, Stream))                                          \
  F(MemsetD8Async, "", (char *, unsigned char, size_t, Stream))                              \
  F(MemsetD32Async, "", (char *, unsigned, size_t, Stream))                                  \
  F(StreamCreate, "", (Stream *, unsigned))                                                  \
  F(StreamDestroy, "_v2", (Stream))                                                          \
  F(StreamSynchronize, "", (Stream))                                                         \
  F(StreamQuery, "", (Stream))                                                               \
  F(StreamWaitEvent, "", (Stream, Event, unsigned))                                          \
  F(EventCreate, "", (Event *, unsigned))                                                    \
  F(EventDestroy, "_v2", (Event))                                                            \
  F(EventRecord, "", (Event, Stream))                                                        \
  F(EventSynchronize, "", (Event))                                                           \
  F(EventElapsedTime, "", (float *, Event, Event))

// Null before CUDA 12.4.
#define ACC_CUDA_NEWER_FUNCTIONS(F)                               \
  F(ModuleGetFunctionCount, "", (unsigned *, Module))             \
  F(ModuleEnumerateFunctions, "", (Function *, unsigned, Module)) \
  F(FuncLoad, "", (Function))

#define ACC_DECLARE(name, suffix, parameters) inline Result(*name) parameters;
ACC_CUDA_FUNCTIONS(ACC_DECLARE)
ACC_CUDA_NEWER_FUNCTIONS(ACC_DECLARE)
#undef ACC_DECLARE

// "CUDA_ERROR_OUT_OF_MEMORY: out of memory"
std::string explain(Result);

}  // namespace acc::cuda
