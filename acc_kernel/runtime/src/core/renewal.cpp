// Making the runtime as new, in a process that keeps its GPU context for the next program.
//
// No table is cleared by name, so a new one cannot be forgotten. The devices give back what they
// have from the system; the variables of this library, the C++ library and libm get the bytes that
// they had at the start; and all that they pointed to goes with the run's heap (run_heap.h).
#include <dlfcn.h>
#include <link.h>

#include "heap.h"
#include "../devices/selection.h"

extern "C" char __start_acc_lasting[], __stop_acc_lasting[];

namespace acc {
namespace {

// The executable, or a shared library.
struct LoadedObject {
  Range image;
  std::vector<Range> variables;  // with the calling thread's own

  bool is_renewed() const {
    auto has = [&](const char *name) { return image.holds(address(dlsym(RTLD_DEFAULT, name))); };
    return image.holds(address(&program)) || has("__cxa_throw") || has("lgamma");
  }
};

struct SavedWords {
  uintptr_t *where;
  std::vector<uintptr_t> words;
};

ACC_LASTING std::vector<SavedWords> *saved_variables;
// Of the objects that are not renewed: the C library, the driver and the runner.
ACC_LASTING std::vector<Range> *lasting_images;
ACC_LASTING size_t objects_without_program;

std::vector<LoadedObject> loaded_objects() {
  auto visit = [](dl_phdr_info *info, size_t, void *all) {
    LoadedObject &object = static_cast<std::vector<LoadedObject> *>(all)->emplace_back();
    for (int at = 0; at < info->dlpi_phnum; at++) {
      const auto &segment = info->dlpi_phdr[at];
      Range range = Range::of(pointer_to(info->dlpi_addr + segment.p_vaddr), segment.p_memsz);
      if (segment.p_type == PT_LOAD) object.image = object.image.hull(range);
      if (segment.p_type == PT_LOAD && segment.p_flags & PF_W) object.variables.push_back(range);
      if (segment.p_type == PT_TLS && info->dlpi_tls_data)
        object.variables.push_back(Range::of(info->dlpi_tls_data, segment.p_memsz));
    }
    return 0;
  };
  std::vector<LoadedObject> all;
  dl_iterate_phdr(visit, &all);
  return all;
}

// The driver's threads run meanwhile, and call through these objects' tables of addresses. So only
// whole words are written, and only those that differ: read-only ones never do.
void restore(const SavedWords &saved) {
  const Range lasting = {address(__start_acc_lasting), address(__stop_acc_lasting)};
  for (size_t at = 0; at < saved.words.size(); at++)
    if (saved.where[at] != saved.words[at] && !lasting.holds(address(saved.where + at)))
      __atomic_store_n(saved.where + at, saved.words[at], __ATOMIC_RELAXED);
}

}  // namespace
}  // namespace acc

using namespace acc;

void acc_rt_remember() {
  constexpr size_t WORD = sizeof(uintptr_t);
  saved_variables = new std::vector<SavedWords>;
  for (const LoadedObject &object : loaded_objects()) {
    if (!object.is_renewed()) continue;
    for (Range range : object.variables) {
      auto *first = reinterpret_cast<uintptr_t *>(range.first / WORD * WORD);
      auto *last = reinterpret_cast<uintptr_t *>(round_up(range.last, WORD));
      saved_variables->push_back({first, {first, last}});
    }
  }
}

int acc_rt_isolate(int wanted) {
  if (wanted && !lasting_images) {
    lasting_images = new std::vector<Range>;
    for (const LoadedObject &object : loaded_objects()) {
      objects_without_program++;
      if (!object.is_renewed()) lasting_images->push_back(object.image);
    }
  }
  return heap::use_run_heap(wanted);
}

int acc_rt_outlasts(const void *code) {
  for (Range image : *lasting_images)
    if (image.holds(address(code))) return 1;
  return 0;
}

int acc_rt_is_busy() { return depth_inside; }

int acc_rt_renew() {
  // The loader may have kept the program, or a library of its, with their variables.
  if (loaded_objects().size() != objects_without_program) return 0;
  if (!vacate_devices()) return 0;
  trace::close();
  for (const SavedWords &saved : *saved_variables) restore(saved);
  return heap::forget_run();
}
