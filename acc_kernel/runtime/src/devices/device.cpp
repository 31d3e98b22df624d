// A device's life, and its memory.
#include "device.h"

#include "../core/heap.h"
#include "../core/region.h"

namespace acc {

void Device::start(const acc_place *place) {
  Locked locked(mutex);
  if (started) return;
  trace::open();
  host::Doing starting(host::START_UP);
  Time begun = now();
  if (!opened) {
    std::string failure = open();
    if (!failure.empty()) said("no-device", place, failure).stop();
    opened = true;
  }
  bind();
  size_t allowed = parse_size(getenv("ACC_KERNEL_MEMORY_LIMIT"));
  memory_limit = allowed ? std::min(allowed, memory_size) : memory_size;
  // More managed memory than is free can hang a GPU.
  if (program.managed) memory_limit = std::min(memory_limit, free_memory() + in_use);
  trace::describe_device(program.device, name.c_str(), limits.units, peaks);
  load_program();
  atexit(acc_rt_finish);  // after the driver's own handlers, so that it runs before them
  if (now() - begun > MILLISECOND)
    trace::bar(trace::row(trace::START_UP, nullptr, "device"), begun, now(), ACC_SYNC);
  started = true;
  for (const acc_program *built : linked_programs()) apply_declares(*this, *built);
}

void Device::shut_down() {
  Locked locked(mutex);
  if (!started) return;
  host::Doing ending(host::DIRECTIVES);
  bind();
  for (Queue *queue : busy_queues()) wait(*queue);
  finish_all();
  for (Block *block : table.within(EVERYWHERE))
    if (block->structured == 0) unmap_block(*this, block, nullptr);
  for (auto &[start, block] : program_allocations)
    deallocate(pointer_to(start), block.host.size(), nullptr);
  program_allocations.clear();
  harvest();
  pool_.trim();
  started = false;
}

void Device::release_pools() {
  for (Pool *pool : {&pool_, &managed_pool, &staging_}) pool->release_all();
}

char *Device::take(Queue &queue, size_t bytes) {
  if (bytes > memory_limit - in_use) return nullptr;
  char *start = nullptr;
  // What only this queue still uses is free for the work that comes after it there.
  for (size_t at = retired_.size(), tries = 16; at-- > 0 && tries-- > 0 && !start;)
    if (retired_[at].only == &queue && retired_[at].bytes == bytes) {
      start = retired_[at].start;
      retired_bytes_ -= bytes;
      retired_.erase(retired_.begin() + at);
    }
  if (!start && bytes + retired_bytes_ > memory_limit - in_use) finish_all();
  if (!start && bytes > MIB && pool_.reserved() + bytes > memory_limit &&
      memory_limit < memory_size)
    pool_.trim();
  if (!start) start = pool_.take(bytes);
  if (!start) finish_all(), start = pool_.take(bytes);
  return start;
}

char *Device::try_allocate(Queue &queue, size_t bytes) {
  char *start = take(queue, bytes);
  if (start) in_use += bytes, trace::memory_changed(bytes);
  return start;
}

char *Device::allocate_own(Queue &queue, size_t bytes, const acc_place *place) {
  char *start = take(queue, bytes);
  if (!start) out_of_memory(bytes, {place, nullptr});
  return start;
}

char *Device::allocate(Queue &queue, size_t bytes, Purpose purpose) {
  char *start = try_allocate(queue, bytes);
  if (!start) out_of_memory(bytes, purpose);
  return start;
}

void Device::deallocate(char *start, size_t bytes, Queue *only) {
  in_use -= bytes;
  trace::memory_changed(-int64_t(bytes));
  deallocate_own(start, bytes, only);
}

void Device::deallocate_own(char *start, size_t bytes, Queue *only) {
  if (only ? only->done == only->issued : idle()) return pool_.give(start, bytes);
  if (!only && busy_.size() == 1 && sync_queue.done == sync_queue.issued) only = busy_[0];
  retired_.push_back({start, bytes, only});
  retired_bytes_ += bytes;
  if (retired_.size() > 4096 || (retired_.size() > 8 && retired_bytes_ > memory_limit / 16))
    finish_all();
}

size_t Device::free_memory() {
  size_t ours = pool_.reserved() + managed_pool.reserved();
  return std::min(memory_limit - in_use, unreserved_memory() + (ours - std::min(ours, in_use)));
}

void Device::out_of_memory(size_t bytes, Purpose purpose) {
  std::string wanted = purpose.name ? purpose.name : "";
  Diagnostic full("out-of-memory", purpose.place,
                  wanted.substr(0, wanted.find_first_of("[(")).c_str());
  full.with("wanted", wanted).with("size", format_bytes(bytes));
  full.with("free", format_bytes(free_memory())).with("held", format_bytes(in_use));
  full.with("limit", format_bytes(memory_limit)).flag("limited", memory_limit < memory_size);
  const Block *largest = nullptr;
  for (const Block *block : table.within(EVERYWHERE))
    if (!largest || block->host.size() > largest->host.size()) largest = block;
  if (largest && largest->host.size() > bytes / 16)
    full.about(*largest).with("largest", format_bytes(largest->host.size()));
  full.stop();
}

bool Device::reaches(const void *at) {
  return shares_memory || heap::is_managed(at) || pool_.owns(at) || is_foreign_device_address(at);
}

}  // namespace acc
