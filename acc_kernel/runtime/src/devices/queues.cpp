// The order of work on a device's queues, and what the host does when it ends.
#include "device.h"
#include "../core/heap.h"

namespace acc {

bool Queue::follows(Mark mark) const {
  if (mark.queue == this || mark.step <= mark.queue->known) return true;
  for (Mark before : after)
    if (before.queue == mark.queue) return mark.step <= before.step;
  return false;
}

Queue *Device::existing_queue(int id) {
  if (id == ACC_SYNC) return &sync_queue;
  auto found = queues_.find(id);
  return found == queues_.end() ? nullptr : found->second;
}

Queue &Device::queue(int id) {
  Queue *queue = existing_queue(id);
  return queue ? *queue : *(queues_[id] = new Queue{id});
}

void Device::issue(Queue &queue) {
  queue.issued++;
  if (queue.listed || queue.synchronous()) return;
  queue.listed = true;
  busy_.push_back(&queue);
}

std::vector<Queue *> Device::busy_queues() {
  if (streams_exported)
    for (auto [id, queue] : queues_) issue(*queue);  // a library may have put work on any
  return busy_;
}

bool Device::idle() const {
  for (size_t at = busy_.size(); at-- > 0;)
    if (busy_[at]->done < busy_[at]->issued) return false;
  return sync_queue.done == sync_queue.issued;
}

void Device::ended(Queue &queue) {
  queue.done = queue.issued;
  for (Mark mark : queue.after) mark.queue->done = std::max(mark.queue->done, mark.step);
  size_t kept = 0;
  for (Completion &completion : completions_) {
    if (completion.mark.step > completion.mark.queue->done) {
      completions_[kept++] = completion;
      continue;
    }
    if (completion.unpack.to && !abandoned) completion.write_host();
    if (completion.staged) staging_.give(completion.staged, completion.staged_bytes);
    staged_bytes_ -= completion.staged_bytes;
    if (!completion.host.empty() && !completion.mark.queue->synchronous())
      heap::unwatch(completion.host.first);
  }
  completions_.resize(kept);
  if (!retired_.empty() && idle()) {
    for (Retired retired : retired_) pool_.give(retired.start, retired.bytes);
    retired_.clear();
    retired_bytes_ = 0;
  }
  after_finish(queue);
}

void Device::finish(Queue &queue) {
  if (queue.done == queue.issued) return;
  wait_natively(queue);
  ended(queue);
}

void Device::finish_all() {
  finish(sync_queue);
  for (Queue *queue : busy_) finish(*queue);
}

void Device::acknowledge(Queue &queue) {
  queue.known = queue.issued;
  for (Mark mark : queue.after) mark.queue->known = std::max(mark.queue->known, mark.step);
  queue.after.clear();
  if (queue.synchronous()) return;
  auto waited_for = [](Queue *other) { return !(other->listed = other->known < other->issued); };
  busy_.erase(std::remove_if(busy_.begin(), busy_.end(), waited_for), busy_.end());
}

void Device::wait(Queue &queue) {
  if (streams_exported) issue(queue);  // a library may have put work there
  finish(queue);
  acknowledge(queue);
}

bool Device::test(Queue &queue) {
  if (queue.done < queue.issued || streams_exported) {
    if (!test_natively(queue)) return false;
    ended(queue);
  }
  acknowledge(queue);
  return true;
}

void Device::order(Queue &waiter, Queue &first) {
  if (&waiter == &first || (first.known == first.issued && !streams_exported)) return;
  if (first.done < first.issued || streams_exported) order_natively(waiter, first);
  issue(waiter);
  auto add = [&](Mark mark) {
    if (waiter.follows(mark)) return;
    for (Mark &before : waiter.after)
      if (before.queue == mark.queue) return void(before.step = mark.step);
    waiter.after.push_back(mark);
  };
  add({&first, first.issued});
  for (Mark mark : first.after) add(mark);
}

void Device::complete_later(Queue &queue, Completion completion) {
  issue(queue);
  completion.mark = {&queue, queue.issued};
  if (!completion.host.empty() && !queue.synchronous()) heap::watch(completion.host.first);
  staged_bytes_ += completion.staged_bytes;
  completions_.push_back(completion);
}

// Finishes queued work that clashes with an access to the host's memory. If the access is made
// `in_queue_order`, work that is made so too needs no help.
void Device::settle(Range host, bool writes, bool in_queue_order) {
  for (size_t at = completions_.size(); at-- > 0;) {
    const Completion &earlier = completions_[at];
    if (!earlier.host.overlaps(host) || !(writes || earlier.writes_host)) continue;
    if (in_queue_order && !earlier.unpack.to) continue;
    finish(*earlier.mark.queue);
    at = completions_.size();
  }
}

void Device::abandon_host() {
  for (const Completion &left : completions_) {
    if (!left.writes_host || left.mark.step <= left.mark.queue->known) continue;
    if (program.check == ACC_CHECK_NONE || streams_exported) break;
    if (!first_time(left.purpose.place, "async-hazard", left.purpose.name)) continue;
    Diagnostic("never-awaited", left.purpose.place, left.purpose.name).give();
  }
  abandoned = true;
  finish_all();
  abandoned = false;
}

void Device::host_memory_freed(Range host, const acc_place *place) {
  for (const Completion &left : completions_) {
    if (left.sent) continue;  // what is freed may be a neighbour
    if (!left.host.overlaps(host) || program.check == ACC_CHECK_NONE || streams_exported) continue;
    if (!first_time(left.purpose.place, "async-hazard", left.purpose.name)) continue;
    Diagnostic("freed-in-flight", left.purpose.place, left.purpose.name)
        .place("freed", place)
        .give();
  }
  settle(host, true, false);
  unpin(host);
  for (Block *block : table.within(host))
    if (!block->freed_by) block->freed_by = place;
}

}  // namespace acc
