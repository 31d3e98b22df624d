// The routines that let a program work with CUDA libraries.
#include <dlfcn.h>

#include "api.h"
#include "../devices/gpu.h"

using namespace acc;

namespace {

// `work` gets the GPU, held; without one the result is null.
template <class Work> void *with_gpu(Region &region, const Work &work) {
  if (!region.device || program.device != ACC_GPU) return nullptr;
  Locked locked(region.device->mutex);
  return work(static_cast<Gpu &>(*region.device), *region.queue);
}

}  // namespace

void *acc_get_current_cuda_device() {
  return with_gpu(ACC_CALL, [](Gpu &gpu, Queue &) { return &gpu.handle; });
}

void *acc_get_current_cuda_context() {
  return with_gpu(ACC_CALL, [](Gpu &gpu, Queue &) { return gpu.context; });
}

void *acc_get_cuda_stream(int queue) {
  return with_gpu(ACC_CALL_ON(queue), [](Gpu &gpu, Queue &queue) {
    if (!queue.synchronous() && !gpu.streams_exported)
      gpu.finish_all(), gpu.streams_exported = true;
    return gpu.stream(queue);
  });
}

int acc_set_cuda_stream(int queue, void *stream) {
  return nullptr != with_gpu(ACC_CALL_ON(queue), [&](Gpu &gpu, Queue &queue) {
           gpu.finish_all();
           gpu.streams_exported = true;
           constexpr uintptr_t LEGACY_STREAM = 1;  // CUDA's other name for the null one
           return queue.native = stream ? stream : pointer_to(LEGACY_STREAM);
         });
}

void *acc_rt_open_shared(const void *handle) {
  return with_gpu(ACC_CALL, [&](Gpu &gpu, Queue &) {
    char *start = nullptr;
    gpu.ACC_CHECK(IpcOpenMemHandle, &start, *static_cast<const cuda::IpcHandle *>(handle),
                  cuda::LAZY_PEER_ACCESS);
    return start;
  });
}

// For Fortran's `cudafor`. The driver has been loaded by the time that there is a context.
ACC_EXPORT void *acc_rt_driver_function(const char *name) {
  return dlsym(dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD), name);
}
