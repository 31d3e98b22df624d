// Opening and ending regions, and waiting.
#include "region.h"

#include <atomic>

#include "../devices/selection.h"
#include "../checks/watch.h"

namespace acc {
namespace {

// Ended regions stay in `spare`, so that their vectors are used again.
struct Stack {
  std::vector<Region *> open{nullptr}, spare;
};

Stack &stack() {
  static __thread Stack *own;
  if (own) return *own;
  static pthread_key_t key = [] {
    pthread_key_t made;
    pthread_key_create(&made, [](void *) {
      for (Region *region : own->spare) delete region;
      delete own;
      own = nullptr;
    });
    return made;
  }();
  pthread_setspecific(key, own = new Stack);
  return *own;
}

void notify_region(const char *what, const Region &region) {
  if (trace::notices & trace::NOTIFY_REGION)
    trace::notify(what, region.place->file, region.place->line, region.queue->id,
                  format(" construct=%s", region.place->directive));
}

void end_on_device(Region &region) {
  Device &device = *region.device;
  Queue &queue = *region.queue;
  Using held(device);
  if (region.verification) watch::verify_ending(region);
  region.ending = true;
  if (!queue.synchronous()) device.finish(device.sync_queue);
  for (Region::Loan cell : region.cells)
    device.collect(queue, cell.host, cell.memory, {region.place, cell.name});
  leave_clauses(region);
  if (queue.synchronous()) device.finish(queue);
  for (Region::Loan loan : region.scratch) device.deallocate(loan.memory, loan.host.size(), &queue);
  notify_region("leave", region);
}

void wait_on_host(Device &device, const std::vector<Queue *> &queues, const acc_place *place,
                  int id) {
  if (queues.empty()) return;
  Time start = now();
  for (Queue *queue : queues) device.wait(*queue);
  trace::bar(trace::row(trace::WAIT, place, "wait"), start, now(),
             id == ACC_ALL_QUEUES ? ACC_SYNC : id);
}

}  // namespace

Region *const *open_regions() { return stack().open.data(); }

int resolve_queue(int id, const acc_place *place) {
  if (id == ACC_NOVAL) id = default_queue();
  if (id < ACC_DEFAULT)
    said("invalid-argument", place, format("There is no queue %d. Queues are numbered from 0.", id))
        .stop();
  return id == ACC_DEFAULT || id == INITIAL_QUEUE ? ACC_NOVAL : id;
}

void apply_declares(Device &device, const acc_program &built) {
  Selecting selected(device);
  if (built.declare) built.declare();
}

}  // namespace acc

using namespace acc;

acc_region *acc_rt_begin(const acc_place *place, int condition, int queue) {
  static std::atomic<uint64_t> serial;
  host::Activity before = host::turn_to(host::DIRECTIVES);
  depth_inside++;
  Device *device = condition && current_type() != ACC_TYPE_HOST
                       ? device_numbered(ACC_THIS_DEVICE, place)
                       : nullptr;
  if (device) device->start(place);
  Stack &own = stack();
  if (own.spare.empty()) own.spare.push_back(new Region);
  Region &region = *own.spare.back();
  own.spare.pop_back();
  own.open.back() = &region;
  own.open.push_back(nullptr);
  depth_inside--;
  region.place = place, region.device = device, region.queue = nullptr;
  region.serial = ++serial, region.ending = false, region.uses_launched = region.launches = 0;
  region.host_activity = before;
  if (!device) return acc_rt_leave_open(&region), &region;
  Using held(*device);
  region.queue = &device->queue(resolve_queue(queue, place));
  // Small copies at the start of a `data` region are not waited for until something else could see
  // them.
  if (!region.queue->synchronous()) device->finish(device->sync_queue);
  notify_region("enter", region);
  return &region;
}

void acc_rt_leave_open(acc_region *region) { host::turn_to(region->host_activity); }

int acc_rt_on_host(const acc_region *region) { return !region->device; }

void acc_rt_end() {
  depth_inside++;
  Stack &own = stack();
  if (own.open.size() > 1) {
    Region &region = *own.open.end()[-2];
    if (region.device) host::turn_to(host::DIRECTIVES), end_on_device(region);
    for (auto &[host, bytes] : region.preserved) memcpy(host, bytes.data(), bytes.size());
    region.dimensions.clear(), region.wholes.clear(), region.holds.clear(),
        region.unattached.clear();
    region.uses.clear(), region.cells.clear(), region.scratch.clear(), region.preserved.clear();
    region.assumed.clear(), region.planned.clear(), region.uncopied.clear();
    own.open.pop_back();
    own.open.back() = nullptr;
    own.spare.push_back(&region);
    host::turn_to(region.host_activity);
  }
  depth_inside--;
}

void acc_rt_preserve(acc_region *region, void *host, long long bytes) {
  depth_inside++;
  if (host && bytes > 0)
    region->preserved.emplace_back(host, std::string(static_cast<char *>(host), bytes));
  depth_inside--;
}

void acc_rt_wait(acc_region *region, int number, int id) {
  if (!region->device) return;
  const acc_place *place = region->place;
  Device &device = number == ACC_THIS_DEVICE ? *region->device : *device_numbered(number, place);
  if (!device.started) return;
  if (id != ACC_ALL_QUEUES) id = resolve_queue(id, place);
  if (trace::notices & trace::NOTIFY_WAIT)
    trace::notify("wait", place->file, place->line, id == ACC_ALL_QUEUES ? ACC_SYNC : id, "");
  {
    Using held(device);
    std::vector<Queue *> queues;
    if (id == ACC_ALL_QUEUES) queues = device.busy_queues();
    else if (Queue *named = device.existing_queue(id);
             named && (named->listed || device.streams_exported))
      queues = {named};
    // A queue cannot wait for another device's, so the host does.
    if (region->queue->synchronous() || &device != region->device)
      wait_on_host(device, queues, place, id);
    else
      for (Queue *queue : queues) device.order(*region->queue, *queue);
    if (region->queue->synchronous() && device.addresses_exported)
      device.issue(device.sync_queue), device.finish(device.sync_queue);
  }
  if (&device != region->device) region->device->bind();
}
