// A stand-in for NVIDIA's driver, so that the GPU back end is tested where there is no GPU.
//
// It is as unforgiving as the documentation allows. Work runs only when it is waited for, the host
// cannot touch device addresses, and a copy with memory that is not pinned aborts. A module's image
// is a table of host functions. With FAKE_CUDA_FAIL=N, the Nth call that can fail does.
// A real cubin loads, and its kernels do nothing, within one tick of the clock.
//
// With FAKE_CUDA_EXCLUSIVE=FILE, a context holds a lock on that file. With FAKE_CUDA_WSL2, the host
// cannot touch managed memory while a kernel is in flight.
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <time.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>

#include "fake_cuda.h"

#define REQUIRE(condition) \
  ((condition) ? void() : (fprintf(stderr, "%s: %s\n", __func__, #condition), abort()))
#define ENTER_WITHOUT_CONTEXT                        \
  std::lock_guard<std::recursive_mutex> lock(mutex); \
  if (++calls == failing_call) return 999
#define ENTER            \
  ENTER_WITHOUT_CONTEXT; \
  REQUIRE(context)

namespace {

struct Stream {
  std::deque<std::function<void()>> work;
  size_t ran = 0;

  void run(size_t until = SIZE_MAX) {
    while (ran < until && !work.empty()) {
      auto next = std::move(work.front());
      work.pop_front();
      next();
      ran++;
    }
  }
};

struct Event {
  Stream *stream = nullptr;
  size_t position = 0;
  int64_t time = 0;
};

using Ranges = std::map<const char *, size_t>;
std::recursive_mutex mutex;
Ranges &device = *new Ranges, &pinned = *new Ranges, &managed = *new Ranges;
const FakeKernel OF_A_CUBIN = {"", nullptr, sizeof(acc_launch)};
auto &streams = *new std::deque<Stream>(1);
auto &events = *new std::deque<Event>;
thread_local void *context;
long calls, failing_call = getenv("FAKE_CUDA_FAIL") ? atol(getenv("FAKE_CUDA_FAIL")) : -1;
size_t used;
constexpr size_t MEMORY = 1 << 30;

Stream &of(Stream *stream) { return stream ? *stream : streams[0]; }

bool inside(const Ranges &ranges, const char *start, size_t bytes) {
  auto after = ranges.upper_bound(start);
  return after != ranges.begin() && (--after, start + bytes <= after->first + after->second);
}

void protect_managed(int access) {
  if (!getenv("FAKE_CUDA_WSL2")) return;
  for (auto [start, bytes] : managed) mprotect((void *)start, bytes, access);
}

int64_t host_time() {
  timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

int copy(char *to, const Ranges &to_kind, const char *from, const Ranges &from_kind, size_t bytes,
         Stream *stream) {
  ENTER;
  of(stream).work.push_back([=, &to_kind, &from_kind] {
    REQUIRE(inside(to_kind, to, bytes) && inside(from_kind, from, bytes));
    memcpy(reachable(to), reachable(from), bytes);
  });
  return 0;
}

template <class T>
int fill(char *start, T value, size_t count, Stream *stream) {
  ENTER;
  REQUIRE(inside(device, start, count * sizeof value) || inside(managed, start, count * sizeof value));
  of(stream).work.push_back([=] { std::fill_n(reachable((T *)start), count, value); });
  return 0;
}

template <class T, class Value>
int answer(T *where, Value value) {
  ENTER_WITHOUT_CONTEXT;
  *where = value;
  return 0;
}

struct Side {
  size_t x, y;
  int type;
  char *host, *device, *array;
  size_t pitch;
};

struct Copy2D {
  Side from, to;
  size_t width, height;
};

}  // namespace

extern "C" {

int cuInit(unsigned) { return 0; }
int cuDriverGetVersion(int *version) { return answer(version, 13000); }
int cuGetErrorName(int, const char **name) { return *name = "CUDA_ERROR_UNKNOWN", 0; }
int cuGetErrorString(int, const char **text) { return *text = "unknown error", 0; }
int cuDeviceGetCount(int *count) { return answer(count, 1); }
int cuDeviceGet(int *handle, int number) { return answer(handle, number); }
int cuDeviceGetName(char *name, int size, int) { return snprintf(name, size, "Fake GPU"), 0; }
int cuDeviceGetPCIBusId(char *, int, int) { return 1; }
int cuDeviceGetUuid(char *, int) { return 0; }
int cuDeviceGetAttribute(int *value, int which, int) {
  enum { COMPUTE_MODE = 20, MAJOR = 75, MINOR = 76, CONCURRENT_MANAGED_ACCESS = 89 };
  const std::map<int, int> known = {{COMPUTE_MODE, getenv("FAKE_CUDA_EXCLUSIVE") ? 3 : 0},
                                    {MAJOR, 8},
                                    {MINOR, 0},
                                    {CONCURRENT_MANAGED_ACCESS, !getenv("FAKE_CUDA_WSL2")}};
  return answer(value, known.count(which) ? known.at(which) : 2048);
}
int cuDevicePrimaryCtxRetain(void **made, int) {
  const char *file = getenv("FAKE_CUDA_EXCLUSIVE");
  if (file && flock(open(file, O_RDONLY), LOCK_EX | LOCK_NB)) return 46;
  return answer(made, &context);
}
int cuCtxSetCurrent(void *chosen) { return answer(&context, chosen); }
int cuCtxSetLimit(int, size_t) { return 0; }
int cuCtxGetLimit(size_t *bytes, int) { return answer(bytes, 1024); }
int cuCtxSynchronize() {
  ENTER;
  for (Stream &stream : streams) stream.run();
  return 0;
}
int cuModuleUnload(const void *) { return 0; }
int cuStreamDestroy_v2(Stream *) { return 0; }
int cuEventDestroy_v2(Event *) { return 0; }
int cuModuleLoad(const void **module, const char *path) {
  char magic[5] = "";
  FILE *file = fopen(path, "rb");
  REQUIRE(file && fread(magic, 1, 4, file) == 4 && strcmp(magic, "\177ELF") == 0);
  fclose(file);
  puts("loaded a cubin");
  return answer(module, &OF_A_CUBIN);
}
int cuModuleLoadData(const void **module, const void *image) { return answer(module, image); }
int cuFuncGetAttribute(int *value, int which, void *) { return answer(value, which ? 32 : 256); }
int cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, void *, int, size_t) {
  return answer(blocks, 4);
}
int cuMemGetInfo_v2(size_t *free, size_t *total) {
  return *total = MEMORY, answer(free, MEMORY - used);
}
int cuMemAllocManaged(char **start, size_t bytes, unsigned) {
  void *made = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  managed[(char *)made] = bytes;
  return answer(start, (char *)made);
}
int cuIpcOpenMemHandle_v2() { return 1; }
int cuStreamCreate(Stream **made, unsigned) {
  ENTER;
  return answer(made, &streams.emplace_back());
}
int cuEventCreate(Event **made, unsigned) {
  ENTER;
  return answer(made, &events.emplace_back());
}

int cuModuleGetFunction(const FakeKernel **found, const FakeKernel *module, const char *name) {
  while (module != &OF_A_CUBIN && strcmp(module->name, name) != 0) module++;
  return answer(found, module);
}

int cuLaunchKernel(const FakeKernel *kernel, unsigned x, unsigned y, unsigned z, unsigned lanes,
                   unsigned workers, unsigned, unsigned, Stream *stream, void **parameters,
                   void **) {
  ENTER;
  REQUIRE(x > 0 && y > 0 && y < 65536 && z > 0 && z < 65536 && lanes * workers <= 256);
  protect_managed(PROT_NONE);
  of(stream).work.push_back([=, copy = std::string((char *)parameters[0], kernel->argument_bytes)] {
    constexpr int64_t ANOTHER_EPOCH = 1700000000000000000;
    int64_t *stamps = reachable(*(int64_t **)copy.data());
    if (stamps) stamps[0] = stamps[1] = host_time() + ANOTHER_EPOCH;
    protect_managed(PROT_READ | PROT_WRITE);
    if (kernel == &OF_A_CUBIN) return;
    for (acc_gang gang = {{0, 0, 0}, {x, 1, 1}}; gang.id[0] < x; gang.id[0]++)
      kernel->run(copy.data(), &gang);
    if (stamps) stamps[1] = host_time() + ANOTHER_EPOCH;
  });
  return 0;
}

int cuMemAlloc_v2(char **start, size_t bytes) {
  ENTER;
  if (used + bytes > MEMORY) return 2;
  *start = (char *)(uintptr_t(aligned_alloc(256, bytes)) | DEVICE_BIT);
  used += device[*start] = bytes;
  return 0;
}

int cuMemFree_v2(char *start) {
  ENTER;
  for (Stream &stream : streams) stream.run();
  if (managed.count(start)) return munmap(start, managed.extract(start).mapped());
  used -= device.at(start);
  device.erase(start);
  free(reachable(start));
  return 0;
}

int cuMemHostRegister_v2(char *start, size_t bytes, unsigned) {
  ENTER;
  auto after = pinned.lower_bound(start + bytes);
  REQUIRE(after == pinned.begin() || (--after, after->first + after->second <= start));
  if (getenv("FAKE_CUDA_LOG")) fprintf(stderr, "pinned %zu\n", bytes);
  pinned[start] = bytes;
  return 0;
}

int cuMemHostUnregister(char *start) {
  ENTER;
  REQUIRE(pinned.erase(start));
  if (getenv("FAKE_CUDA_LOG")) fprintf(stderr, "unpinned\n");
  return 0;
}

int cuMemHostAlloc(char **start, size_t bytes, unsigned) {
  ENTER;
  pinned[ *start = (char *)aligned_alloc(256, bytes)] = bytes;
  return 0;
}

int cuMemFreeHost(char *start) { return pinned.erase(start), free(start), 0; }

int cuPointerGetAttribute(unsigned *type, int, const char *at) {
  ENTER;
  *type = inside(pinned, at, 1) ? 1 : inside(device, at, 1) ? 2 : 0;
  return *type ? 0 : 1;
}

int cuMemcpyHtoDAsync_v2(char *to, char *from, size_t bytes, Stream *on) {
  return copy(to, device, from, pinned, bytes, on);
}
int cuMemcpyDtoHAsync_v2(char *to, char *from, size_t bytes, Stream *on) {
  return copy(to, pinned, from, device, bytes, on);
}
int cuMemcpyDtoDAsync_v2(char *to, char *from, size_t bytes, Stream *on) {
  return copy(to, device, from, device, bytes, on);
}
int cuMemsetD8Async(char *start, unsigned char value, size_t count, Stream *on) {
  return fill(start, value, count, on);
}
int cuMemsetD32Async(char *start, unsigned value, size_t count, Stream *on) {
  return fill(start, value, count, on);
}

int cuMemcpy2DAsync_v2(const Copy2D *rows, Stream *on) {
  REQUIRE(rows->width <= rows->to.pitch && rows->width <= rows->from.pitch);
  auto start = [](const Side &side, size_t row) {
    return (side.type == 1 ? side.host : side.device) + row * side.pitch;
  };
  auto kind = [](const Side &side) -> Ranges & { return side.type == 1 ? pinned : device; };
  for (size_t row = 0; row < rows->height; row++)
    if (int result = copy(start(rows->to, row), kind(rows->to), start(rows->from, row),
                          kind(rows->from), rows->width, on))
      return result;
  return 0;
}

int cuStreamSynchronize(Stream *stream) {
  ENTER;
  of(stream).run();
  return 0;
}

int cuStreamQuery(Stream *stream) {
  ENTER;
  of(stream).run(of(stream).ran + 1);
  return of(stream).work.empty() ? 0 : 600;
}

int cuEventRecord(Event *event, Stream *stream) {
  ENTER;
  of(stream).work.push_back([=] { event->time = host_time(); });
  *event = {&of(stream), of(stream).ran + of(stream).work.size(), 0};
  return 0;
}

int cuStreamWaitEvent(Stream *stream, Event *event, unsigned) {
  ENTER;
  of(stream).work.push_back([then = *event] { then.stream->run(then.position); });
  return 0;
}

int cuEventSynchronize(Event *event) {
  ENTER;
  event->stream->run(event->position);
  return 0;
}

int cuEventElapsedTime(float *milliseconds, Event *first, Event *second) {
  REQUIRE(first->time && second->time);
  return answer(milliseconds, (second->time - first->time) / 1e6);
}
}
