// Finding the driver, and choosing among its GPUs.
#include "cuda_driver.h"

#include <dlfcn.h>

#include "device.h"

namespace acc {

template <class Function>
static bool load_symbol(void *library, const char *name, Function &function) {
  return (function = reinterpret_cast<Function>(dlsym(library, name))) != nullptr;
}

std::string cuda::explain(Result result) {
  const char *name, *text;
  if (GetErrorName(result, &name) != SUCCESS || GetErrorString(result, &text) != SUCCESS)
    return format("CUDA error %d", result);
  return format("%s: %s", name, text);
}

int count_gpus(std::string &why_none) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  why_none =
      "This program was built for a GPU, and NVIDIA's driver (libcuda.so.1) is not installed here.";
  if (!library) return 0;
#define ACC_LOAD(name, suffix, parameters) \
  complete &= load_symbol(library, "cu" #name suffix, cuda::name);
  bool complete = true;
  ACC_CUDA_NEWER_FUNCTIONS(ACC_LOAD)
  if (!complete) cuda::FuncLoad = nullptr;
  complete = true;
  ACC_CUDA_FUNCTIONS(ACC_LOAD)
#undef ACC_LOAD
  why_none = "NVIDIA's driver is too old: it must support CUDA 12 or later.";
  if (!complete) return 0;
  int count = 0;
  cuda::Result result = cuda::Init(0);
  if (result == cuda::SUCCESS) result = cuda::DeviceGetCount(&count);
  why_none = "This program was built for a GPU, and none can be used here";
  why_none += result == cuda::SUCCESS ? "." : " (" + cuda::explain(result) + ").";
  return result == cuda::SUCCESS ? count : 0;
}

// By NVML, which comes with the driver and needs no context. Without it, the first.
int least_busy_gpu(int count) {
  struct Utilization {
    unsigned gpu, memory;
  };
  struct MemoryInfo {
    unsigned long long total, free, used;
  };
  int (*start)(), (*stop)(), (*find)(const char *, void **),
      (*utilization_of)(void *, Utilization *), (*memory_of)(void *, MemoryInfo *);
  void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
  if (!library || !load_symbol(library, "nvmlInit_v2", start) ||
      !load_symbol(library, "nvmlShutdown", stop) ||
      !load_symbol(library, "nvmlDeviceGetHandleByPciBusId_v2", find) ||
      !load_symbol(library, "nvmlDeviceGetUtilizationRates", utilization_of) ||
      !load_symbol(library, "nvmlDeviceGetMemoryInfo", memory_of) || start() != 0)
    return 0;
  int best = 0;
  double least = 3;
  for (int number = 0; number < count; number++) {
    int device;
    char bus[32];
    void *handle;
    Utilization utilization;
    MemoryInfo memory;
    if (cuda::DeviceGet(&device, number) || cuda::DeviceGetPCIBusId(bus, sizeof bus, device) ||
        find(bus, &handle))
      continue;
    // Under MIG, these are not told.
    if (utilization_of(handle, &utilization)) utilization = {};
    if (memory_of(handle, &memory)) memory = {1, 1, 0};
    double load = utilization.gpu / 100.0 + double(memory.used) / memory.total;
    if (load < least) least = load, best = number;
  }
  stop();
  return best;
}

}  // namespace acc
