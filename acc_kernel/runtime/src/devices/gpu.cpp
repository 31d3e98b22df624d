// A GPU's context, memory, streams and kernels.
#include "gpu.h"

#include <dlfcn.h>

namespace acc {

Device *new_gpu(int number) { return new Gpu(number); }

std::string Gpu::open() {
  cuda::Result result = cuda::SUCCESS;
  auto attribute = [&](int which) {
    int value = 0;
    if (!result) result = cuda::DeviceGetAttribute(&value, which, handle);
    return value;
  };
  auto set_limit = [&](int which, size_t bytes) {
    if (!result && bytes) result = cuda::CtxSetLimit(which, bytes), limits_set_ = true;
  };
  char text[128] = "";
  int version = 0;
  size_t free_bytes, heap = parse_size(vendor_setting("CUDA_HEAPSIZE"));
  result = cuda::DeviceGet(&handle, number);
  if (!result) result = cuda::DeviceGetName(text, sizeof text, handle);
  if (!result) result = cuda::DriverGetVersion(&version);
  if (!result) result = cuda::DevicePrimaryCtxRetain(&context, handle);
  if (!result) result = cuda::CtxSetCurrent(context);
  if (!result) result = cuda::MemGetInfo(&free_bytes, &memory_size);
  limits = {attribute(cuda::MULTIPROCESSOR_COUNT), attribute(cuda::MAX_THREADS_PER_MULTIPROCESSOR)};
  // The clock is in kHz and the bus in bits, and data moves on both edges.
  peaks.bandwidth = int64_t(attribute(cuda::MEMORY_CLOCK_RATE)) * 1000 * 2 *
                    attribute(cuda::GLOBAL_MEMORY_BUS_WIDTH) / 8;
  // A multiprocessor has 64 lanes for floats up to compute capability 8.0, and 128 after it. Each
  // does a multiplication and an addition in a cycle.
  int capability =
      10 * attribute(cuda::COMPUTE_CAPABILITY_MAJOR) + attribute(cuda::COMPUTE_CAPABILITY_MINOR);
  peaks.single_operations =
      int64_t(attribute(cuda::CLOCK_RATE)) * 1000 * limits.units * (capability > 80 ? 128 : 64) * 2;
  peaks.double_operations =
      peaks.single_operations / std::max(attribute(cuda::SINGLE_TO_DOUBLE_RATIO), 1);
  shares_managed_memory_ = attribute(cuda::CONCURRENT_MANAGED_ACCESS);
  clock_tick_ = attribute(cuda::COMPUTE_CAPABILITY_MAJOR) >= 9 ? 32 : 1024;
  set_limit(cuda::STACK_SIZE, parse_size(vendor_setting("CUDA_STACKSIZE")));
  set_limit(cuda::PRINTF_FIFO_SIZE, parse_size(vendor_setting("CUDA_PRINTFIFOSIZE")));
  set_limit(cuda::MALLOC_HEAP_SIZE, heap);
  heap_enlarged_ = heap;
  if (!result) result = cuda::CtxGetLimit(&first_stack_size_, cuda::STACK_SIZE);
  if (!result) result = cuda::EventCreate(&ordering_, cuda::DISABLE_TIMING);
  if (!result && !(failure_ = staging_.take(256))) result = cuda::OUT_OF_MEMORY;
  if (!result) memset(failure_, 0, 256);
  name = text, driver = format("%d.%d", version / 1000, version % 1000 / 10);
  if (result == cuda::OUT_OF_MEMORY)
    return format("GPU %d cannot start, because other programs have filled its memory.", number);
  if (result == cuda::DEVICE_UNAVAILABLE)
    return format(
        "GPU %d admits one process at a time, and another has it: a second MPI rank, a notebook "
        "that has used CuPy, or another job.",
        number);
  return result ? format("GPU %d cannot start (%s).", number, cuda::explain(result).c_str()) : "";
}

void Gpu::warm() {
  // With little memory free, what follows could fail before there is a program to tell.
  if (unreserved_memory() < 256 * MIB) return;
  while (streams_.size() < 4) streams_.push_back(new_stream());
  start_timing();
  start_copiers();
}

// A kernel's heap can be neither emptied nor given back, and nor can a larger stack's memory.
bool Gpu::vacate() {
  size_t stack_size = 0;
  if (faulted_ || limits_set_ || heap_enlarged_ || cuda::CtxSetCurrent(context) ||
      cuda::CtxSynchronize() || cuda::CtxGetLimit(&stack_size, cuda::STACK_SIZE) ||
      stack_size != first_stack_size_)
    return false;
  suspects_.clear();  // they lay in the program
  if (copiers_) copiers_->stop();
  if (!slots_.empty()) ACC_CHECK(MemFreeHost, slots_[0].memory);
  for (auto [first, pin] : pins_)
    if (pin.state == Pin::PINNED) ACC_CHECK(MemHostUnregister, pointer_to(first));
  release_pools();
  for (cuda::Module module : modules_) ACC_CHECK(ModuleUnload, module);
  for (cuda::Stream stream : made_streams_) ACC_CHECK(StreamDestroy, stream);
  for (cuda::Event event : made_events_) ACC_CHECK(EventDestroy, event);
  ACC_CHECK(EventDestroy, ordering_);
  return true;
}

void Gpu::bind() { ACC_CHECK(CtxSetCurrent, context); }

void Gpu::load_program() {
  for (const acc_program *built : linked_programs()) {
    if (std::count(owners_.begin(), owners_.end(), built)) continue;
    for (auto image = built->images; image && *image; image++)
      load_image(*image), owners_.push_back(built);
  }
}

// Whether both lie in one executable or shared library. Two of those may have kernels of one name.
static bool are_linked_together(const void *a, const void *b) {
  Dl_info first, second;
  return linked_programs().size() == 1 ||
         (dladdr(a, &first) && dladdr(b, &second) && first.dli_fbase == second.dli_fbase);
}

void Gpu::load_image(const char *image) {
  cuda::Module module = nullptr;
  Dl_info beside;
  if (strncmp(image, "./", 2) == 0 && dladdr(image, &beside)) {
    std::string path = beside.dli_fname;
    path.replace(path.rfind('/') + 1, path.size(), image);
    ACC_CHECK(ModuleLoad, &module, path.c_str());
  } else {
    ACC_CHECK(ModuleLoadData, &module, image);
  }
  modules_.push_back(module);
  if (!cuda::FuncLoad) return;
  // The driver would otherwise load each kernel at its first launch, inside the program's timers.
  unsigned count = 0;
  ACC_CHECK(ModuleGetFunctionCount, &count, module);
  std::vector<cuda::Function> functions(count);
  if (count) ACC_CHECK(ModuleEnumerateFunctions, functions.data(), count, module);
  for (cuda::Function function : functions) ACC_CHECK(FuncLoad, function);
}

void Gpu::fail(cuda::Result result, const char *call) {
  if (result == cuda::DEINITIALIZED) return;  // a destructor runs after the driver's own
  faulted_ = true;
  const acc_place *place = suspects_.empty() ? nullptr : suspects_[0]->kernel->place;
  if (failure_ && *failure_)
    failure_[255] = 0, kernel_failure(suspects_.size() == 1 ? place : nullptr, failure_).stop();
  std::string reason = cuda::explain(result);
  if (result == cuda::NO_BINARY_FOR_GPU || result == cuda::UNSUPPORTED_PTX_VERSION)
    Diagnostic("wrong-gpu", nullptr)
        .with("gpu", name)
        .with("driver", driver)
        .with("reason", reason)
        .stop();
  if (result == cuda::OUT_OF_MEMORY)
    said("limit", place,
         format("The GPU has run out of memory, in `%s`. A kernel's private arrays take "
                "memory for every thread.",
                call))
        .stop();
  bool by_kernel = result == cuda::ILLEGAL_ADDRESS || result == cuda::LAUNCH_TIMEOUT ||
                   result == cuda::ASSERT ||
                   (result >= cuda::HARDWARE_STACK_ERROR && result <= cuda::LAUNCH_FAILED);
  if (!by_kernel)
    said("crash", place, format("CUDA's `%s` failed (%s).", call, reason.c_str())).stop();
  bool illegal = result == cuda::ILLEGAL_ADDRESS;
  Diagnostic fault("kernel-fault", place);
  fault.flag("illegal", illegal).flag("stack", illegal || result == cuda::HARDWARE_STACK_ERROR);
  fault.flag("misaligned", result == cuda::MISALIGNED_ADDRESS);
  fault.flag("timeout", result == cuda::LAUNCH_TIMEOUT).flag("assertion", result == cuda::ASSERT);
  for (size_t at = 1; at < suspects_.size(); at++)
    fault.place("suspect" + std::string(at - 1, '+'), suspects_[at]->kernel->place);
  fault.flag("certain", suspects_.size() == 1).with("reason", reason).stop();
}

char *Gpu::reserve(Memory kind, size_t bytes) {
  char *start = nullptr;
  bind();
  cuda::Result result = kind == Memory::DEVICE ? cuda::MemAlloc(&start, bytes)
                        : kind == Memory::MANAGED
                            ? cuda::MemAllocManaged(&start, bytes, cuda::ATTACH_GLOBAL)
                            : cuda::MemHostAlloc(&start, bytes, cuda::PORTABLE | cuda::DEVICEMAP);
  if (result != cuda::OUT_OF_MEMORY) check(result, "cuMemAlloc");
  return result == cuda::SUCCESS ? start : nullptr;
}

void Gpu::release(Memory kind, char *start, size_t bytes) {
  if (kind == Memory::STAGING) return ACC_CHECK(MemFreeHost, start);
  // The driver clears memory for another process, but may hand it to our next program as it is.
  ACC_CHECK(MemsetD8Async, start, 0, bytes, nullptr);
  ACC_CHECK(StreamSynchronize, nullptr);
  ACC_CHECK(MemFree, start);
}

size_t Gpu::unreserved_memory() {
  size_t free_bytes = 0, total;
  ACC_CHECK(MemGetInfo, &free_bytes, &total);
  return free_bytes;
}

// 0 for memory that CUDA does not know.
int Gpu::memory_type(const void *at) {
  unsigned type = 0;
  cuda::Result result = cuda::PointerGetAttribute(&type, cuda::POINTER_MEMORY_TYPE, at);
  if (result != cuda::INVALID_VALUE) check(result, "cuPointerGetAttribute");
  return result == cuda::SUCCESS ? type : 0;
}

bool Gpu::is_foreign_device_address(const void *at) {
  return memory_type(at) == cuda::MEMORYTYPE_DEVICE;
}

cuda::Stream Gpu::new_stream() {
  cuda::Stream made = nullptr;
  ACC_CHECK(StreamCreate, &made, cuda::NON_BLOCKING);
  return made_streams_.emplace_back(made);
}

cuda::Stream Gpu::stream(Queue &queue) {
  if (!queue.native && !queue.synchronous()) {
    if (streams_given_ == streams_.size() && streams_.size() < MOST_STREAMS)
      streams_.push_back(new_stream());
    queue.native = streams_[streams_given_++ % streams_.size()];
  }
  return static_cast<cuda::Stream>(queue.native);
}

// A queued kernel may have ended unseen, so it is known to run only while the host waits for it.
void Gpu::await_kernels() {
  if (suspects_.empty()) return;
  trace::kernel_in_progress(suspects_.size() == 1 ? suspects_[0]->row : nullptr);
}

void Gpu::wait_natively(Queue &queue) {
  await_kernels();
  ACC_CHECK(StreamSynchronize, stream(queue));
  trace::kernel_ended();
}

bool Gpu::test_natively(Queue &queue) {
  cuda::Result result = cuda::StreamQuery(stream(queue));
  if (result == cuda::NOT_READY) return false;
  check(result, "cuStreamQuery");
  wait_natively(queue);  // which also brings what its kernels printed
  return true;
}

void Gpu::order_natively(Queue &waiter, Queue &first) {
  ACC_CHECK(EventRecord, ordering_, stream(first));
  ACC_CHECK(StreamWaitEvent, stream(waiter), ordering_, 0);
}

void Gpu::fill(Queue &queue, char *start, size_t bytes, uint32_t word) {
  if ((address(start) | bytes) % 4 == 0)
    ACC_CHECK(MemsetD32Async, start, word, bytes / 4, stream(queue));
  else ACC_CHECK(MemsetD8Async, start, word & 0xFF, bytes, stream(queue));
}

void Gpu::load_kernel(KernelState &state) {
  KernelState::Loaded &loaded = state.loaded[number];
  cuda::Function function = nullptr;
  if (state.kernel->needs_heap && !heap_enlarged_) {
    // It is refused if a kernel with a heap has run already, and then that heap has to do.
    cuda::Result result =
        cuda::CtxSetLimit(cuda::MALLOC_HEAP_SIZE, std::min(256 * MIB, free_memory() / 8));
    if (result != cuda::INVALID_VALUE) check(result, "cuCtxSetLimit");
    heap_enlarged_ = true;
  }
  cuda::Result found = cuda::NOT_FOUND;
  for (size_t at = 0; at < modules_.size() && found == cuda::NOT_FOUND; at++)
    if (are_linked_together(owners_[at], state.kernel))
      found = cuda::ModuleGetFunction(&function, modules_[at], state.kernel->name);
  check(found, "cuModuleGetFunction");
  auto attribute = [&](int which) {
    int value = 0;
    ACC_CHECK(FuncGetAttribute, &value, which, function);
    return value;
  };
  loaded.function = function,
  loaded.most_threads = std::max(attribute(cuda::MAX_THREADS_PER_BLOCK), 1);
  state.row->registers = attribute(cuda::NUM_REGS);
  state.row->shared_bytes = attribute(cuda::SHARED_SIZE_BYTES);
  state.row->local_bytes = attribute(cuda::LOCAL_SIZE_BYTES);
}

void Gpu::prepare(KernelState &state, acc_shape &shape) {
  KernelState::Loaded &loaded = state.loaded[number];
  if (!loaded.function) load_kernel(state);
  shape.workers = std::max(shape.workers, 1), shape.lanes = std::max(shape.lanes, 1);
  if (int64_t(shape.workers) * shape.lanes > loaded.most_threads) {
    while (int64_t(shape.workers) * shape.lanes > loaded.most_threads)
      if (shape.workers > 1) shape.workers /= 2;
      else
        shape.lanes =
            shape.lanes > 64 ? shape.lanes / 64 * 32 : shape.lanes / 2;  // whole warps stay whole
    acc_rt_say(state.kernel->place, "schedule", "note", nullptr,
               "A gang was cut to %d worker(s) of %d lanes: at %d registers a thread, this kernel "
               "can have %d threads.",
               shape.workers, shape.lanes, int(state.row->registers), loaded.most_threads);
  }
  int threads = shape.workers * shape.lanes, blocks = 0;
  if (threads == loaded.threads && shape.shared_bytes == loaded.shared_bytes) return;
  state.row->shared_bytes += shape.shared_bytes - loaded.shared_bytes;
  loaded.threads = threads, loaded.shared_bytes = shape.shared_bytes;
  ACC_CHECK(OccupancyMaxActiveBlocksPerMultiprocessor, &blocks,
            static_cast<cuda::Function>(loaded.function), threads, shape.shared_bytes);
  state.row->occupancy = int64_t(blocks) * round_up(threads, 32) * 1000000 / limits.threads;
}

void Gpu::launch(Queue &queue, KernelState &state, const acc_shape &shape, void *arguments,
                 size_t bytes) {
  void *parameters[1 + ACC_MOST_APART] = {arguments};  // the driver takes as many as the kernel has
  for (size_t k = 1; k <= ACC_MOST_APART && k * sizeof(acc_slot) <= bytes; k++)
    parameters[k] = static_cast<char *>(arguments) + bytes - k * sizeof(acc_slot);
  auto &header = *static_cast<acc_launch *>(arguments);
  header.failure = failure_;
  if (trace::timed) header.stamps = time_kernel(queue, state.row);
  if (suspects_.size() < 8 && !std::count(suspects_.begin(), suspects_.end(), &state))
    suspects_.push_back(&state);
  trace::running(suspects_[0]->row);
  ACC_CHECK(LaunchKernel, static_cast<cuda::Function>(state.loaded[number].function),
            shape.gangs[0], shape.gangs[1], shape.gangs[2], shape.lanes, shape.workers, 1,
            shape.shared_bytes, stream(queue), parameters, nullptr);
  if (trace::timed) kernel_queued(queue);
  if (queue.synchronous()) await_kernels();  // the wait may be inside a copy
  if (program.managed && !shares_managed_memory_) wait_natively(queue);
}

}  // namespace acc
