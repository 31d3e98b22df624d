#include "selection.h"

#include <strings.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../core/heap.h"

namespace acc {
namespace {

constexpr int UNSET = -100;

// A thread that has chosen nothing follows the main thread.
struct Choice {
  int type = UNSET, number = UNSET, queue = UNSET;
};
Choice process_choice;
__thread Choice thread_choice;

// The devices of one kind. A runner fills this in before it knows the program.
struct Family {
  int count, preferred;
  std::string why_none;
  Device *devices[MOST_DEVICES];
};
Family *families[ACC_SERIAL + 1];
Mutex selection_mutex;

// This process's rank on its node, under Open MPI, MPICH or `srun`. Slurm's comes last, because
// the ranks of an `mpirun` inherit it from their job.
const char *local_rank() {
  for (const char *name : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"})
    if (const char *rank = getenv(name); rank && *rank) return rank;
  return nullptr;
}

Family &family(int kind) {
  if (Family *known = __atomic_load_n(&families[kind], __ATOMIC_ACQUIRE)) return *known;
  Locked locked(selection_mutex);
  if (families[kind]) return *families[kind];
  auto *made = new Family{};
  if (kind == ACC_GPU) made->count = count_gpus(made->why_none);
  if (kind == ACC_CPU)
    made->count = std::max<size_t>(parse_size(getenv("ACC_KERNEL_CPU_DEVICES")), 1);
  if (kind == ACC_MULTICORE) made->count = 1;
  made->count = std::clamp(made->count, 0, MOST_DEVICES);
  for (int number = 0; number < made->count; number++)
    made->devices[number] =
        kind == ACC_GPU ? new_gpu(number) : new_cpu(number, kind == ACC_MULTICORE);
  const char *asked = getenv("ACC_DEVICE_NUM"), *rank = local_rank();
  if (asked && *asked) made->preferred = std::max(atoi(asked), 0);
  else if (rank && made->count) made->preferred = parse_size(rank) % made->count;
  else if (kind == ACC_GPU && made->count > 1) made->preferred = least_busy_gpu(made->count);
  __atomic_store_n(&families[kind], made, __ATOMIC_RELEASE);
  return *made;
}

int chosen(int Choice::*field) {
  return thread_choice.*field != UNSET ? thread_choice.*field : process_choice.*field;
}

void choose(int Choice::*field, int value) {
  static __thread int is_main = -1;
  if (is_main < 0) is_main = syscall(SYS_gettid) == getpid();  // `gettid` needs glibc 2.30
  thread_choice.*field = value;
  if (is_main) process_choice.*field = value;
}

void choose_type(int type, const acc_place *place) {
  if (type == ACC_TYPE_RADEON || type < 0 || type > ACC_TYPE_CURRENT)
    said("no-device", place,
         "There is no device of that type. Use `acc_device_nvidia` or `acc_device_host`.")
        .stop();
  if (type != ACC_TYPE_NONE && type != ACC_TYPE_CURRENT)
    choose(&Choice::type, names_own_device(type) ? own_type() : ACC_TYPE_HOST);
}

void read_device_type() {
  const char *asked = getenv("ACC_DEVICE_TYPE");
  if (!asked || !*asked) return;
  const char *names[] = {"none", "default", "host", "not_host", "nvidia", "radeon", "multicore"};
  int type = 0;
  while (type < ACC_TYPE_CURRENT && strcasecmp(asked, names[type]) != 0) type++;
  if (type == ACC_TYPE_CURRENT)
    said("no-device", nullptr,
         format("ACC_DEVICE_TYPE is `%s`. It can be `nvidia`, `host` or `multicore`.", asked))
        .stop();
  choose_type(type, nullptr);
}

}  // namespace

int own_type() {
  return program.device == ACC_SERIAL      ? ACC_TYPE_HOST
         : program.device == ACC_MULTICORE ? ACC_TYPE_MULTICORE
                                           : ACC_TYPE_NVIDIA;
}

int current_type() {
  int type = chosen(&Choice::type);
  return type == UNSET ? own_type() : type;
}

bool names_own_device(int type) {
  if (type == ACC_TYPE_CURRENT || type == ACC_TYPE_NONE) type = current_type();
  return program.device != ACC_SERIAL && (type == own_type() || type == ACC_TYPE_DEFAULT ||
                                          type == ACC_TYPE_NOT_HOST || type == ACC_TYPE_NVIDIA);
}

int device_count() { return family(program.device).count; }

int current_number() {
  int number = chosen(&Choice::number);
  return number == UNSET ? family(program.device).preferred : number;
}

int default_queue() {
  int queue = chosen(&Choice::queue);
  return queue == UNSET || queue == ACC_DEFAULT ? INITIAL_QUEUE : queue;
}

Device *device_numbered(int number, const acc_place *place) {
  Family &own = family(program.device);
  if (own.count == 0) Diagnostic("no-gpu", place).with("reason", own.why_none).stop();
  if (number < 0) number = current_number();
  if (number >= own.count && first_time(nullptr, "no-device"))
    Diagnostic("no-such-device", place)
        .with("number", number)
        .with("highest", own.count - 1)
        .with("substitute", number % own.count)
        .give();
  return own.devices[number % own.count];
}

Device *current_device() {
  return current_type() == ACC_TYPE_HOST ? nullptr : device_numbered(ACC_THIS_DEVICE, nullptr);
}

void rebind_current_device() {
  Family *own = families[program.device];
  if (Device *current = own && own->count > 1 ? current_device() : nullptr;
      current && current->started)
    current->bind();
}

DeviceList started_devices() {
  DeviceList started;
  if (Family *own = families[program.device])
    for (int number = 0; number < own->count; number++)
      if (own->devices[number]->started) started.devices[started.count++] = own->devices[number];
  return started;
}

bool vacate_devices() {
  for (Family *kind : families)
    for (int number = 0; kind && number < kind->count; number++) {
      Device &device = *kind->devices[number];
      if (device.opened && (number != kind->preferred % kind->count || !device.vacate()))
        return false;
    }
  return true;
}

Selecting::Selecting(const Device &device)
    : type_(thread_choice.type), number_(thread_choice.number) {
  thread_choice.type = own_type(), thread_choice.number = device.number;
}

Selecting::~Selecting() { thread_choice.type = type_, thread_choice.number = number_; }

}  // namespace acc

using namespace acc;

void acc_rt_warm(int kind) {
  if (kind < ACC_GPU || kind >= ACC_SERIAL) return;
  Family &own = family(kind);
  if (own.count == 0) return;
  Device &device = *own.devices[own.preferred % own.count];
  Locked locked(device.mutex);
  if (device.opened || !device.open().empty()) return;
  device.opened = true;
  device.warm();
}

void acc_rt_program(const acc_program *built) {
  bool is_first = linked_programs().empty(), was_managed = program.managed;
  if (!is_first && (built->device != program.device || built->check != program.check ||
                    built->verify != program.verify))
    Diagnostic("mixed-builds", nullptr).stop();
  linked_programs().push_back(built);
  heap::find_program(built);
  program = *built;
  program.managed |= was_managed;
  if (program.device != ACC_GPU && program.device != ACC_CPU) program.managed = 0;
  acc_rt_start();
  if (is_first) read_device_type();
  // Where a runner has opened the device, the kernels load now, outside the program's own timers.
  Family *own = families[program.device];
  for (int number = 0; own && number < own->count; number++) {
    Device &device = *own->devices[number];
    Locked locked(device.mutex);
    if (device.opened) device.bind(), device.load_program();
    if (device.started) apply_declares(device, *built);  // a library has been loaded late
  }
}

void acc_rt_control(const acc_place *place, int what, int type, int number, int queue) {
  if (queue != ACC_ALL_QUEUES && queue != ACC_NOVAL) choose(&Choice::queue, queue);
  bool own = names_own_device(type), numbered = number != ACC_THIS_DEVICE;
  if (what != ACC_SHUTDOWN) choose_type(type, place);
  if (!own || (what == ACC_SET && !numbered)) return;
  if (what == ACC_SHUTDOWN) {
    for (Device *device :
         numbered ? DeviceList{1, {device_numbered(number, place)}} : started_devices())
      device->shut_down();
    return;
  }
  Device &device =
      *device_numbered(numbered && number < 0 ? family(program.device).preferred : number, place);
  choose(&Choice::number, device.number);
  device.start(place);
  Using bound(device);  // CUDA libraries that the program calls now use it too
}
