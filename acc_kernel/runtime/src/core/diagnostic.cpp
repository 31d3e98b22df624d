#include "diagnostic.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <unistd.h>

#include <array>

#include "../devices/device.h"
#include "heap.h"
#include "trace.h"

namespace acc {

static Mutex diagnostic_mutex;

// What is kept for three addresses; null at first.
static const void *&remembered(const void *a, const void *b, const void *c) {
  static auto &table = *new std::map<std::array<uintptr_t, 3>, const void *>;
  return table[{address(a), address(b), address(c)}];
}

// The program's own buffered output comes before our last word.
static void flush_output() {
  fflush(nullptr);
  if (void *fortran = dlopen("libgfortran.so.5", RTLD_LAZY | RTLD_NOLOAD))
    if (auto flush = reinterpret_cast<void (*)(int *)>(dlsym(fortran, "_gfortran_flush_i4")))
      flush(nullptr);
}

Diagnostic::Diagnostic(const char *kind, const acc_place *here, const char *variable) {
  with("kind", kind).place("here", here);
  if (variable) with("variable", variable).with("name", variable);
}

Diagnostic &Diagnostic::with(const std::string &field, const std::string &text) {
  if (!text.empty()) facts_[field] = text;
  return *this;
}

Diagnostic &Diagnostic::with(const std::string &field, long long number) {
  return with(field, std::to_string(number));
}

Diagnostic &Diagnostic::place(const std::string &field, const acc_place *place, int line) {
  if (!place) return *this;
  if (line > 0 || (line = place->line)) with(field + ".line", line);
  // The place of a call does not know its language, so any one in Fortran decides.
  return flag("fortran", place->fortran)
      .with(field + ".file", place->file)
      .with(field + ".directive", place->directive ? place->directive : "");
}

Diagnostic &Diagnostic::about(const Block &block) {
  facts_.insert({"name", block.section});
  return with("section", block.section)
      .with("mapped_name", block.name)
      .place("mapped", block.place);
}

Diagnostic &Diagnostic::callers() {
  constexpr int MOST_FRAMES = 32;  // some ten of them are the runtime's
  void *frames[MOST_FRAMES];
  int count = backtrace(frames, MOST_FRAMES), own = 0;
  for (int at = 0; at < count; at++)
    if (size_t offset = heap::offset_in_program(frames[at]))
      with(format("frame%d", own++), format("@%zx", offset - 1));
  return *this;
}

Diagnostic &Diagnostic::queues(const Queue &earlier, const Queue *later) {
  if (earlier.id >= 0) with("earlier_queue", earlier.id);
  if (later && later->id >= 0) with("queue", later->id);
  return flag("host", !later).flag("queued", later && !later->synchronous());
}

bool Diagnostic::fill(const std::string &pattern, std::string &text) {
  bool complete = true;
  for (size_t at = 0; at < pattern.size(); at++) {
    if (pattern[at] == '{') {
      auto fact = facts_.find(pattern.substr(at + 1, pattern.find_first_of("?}", at) - at - 1));
      at = pattern.find('}', at);
      if (fact == facts_.end() || fact->second.empty()) complete = false;
      else if (pattern[at - 1] != '?') text += fact->second;
    } else if (pattern[at] == '<') {
      for (bool chosen = false; pattern[at] != '>';) {
        size_t start = at + 1;
        at = pattern.find_first_of("|>", start);
        std::string choice;
        if (!chosen && (chosen = fill(pattern.substr(start, at - start), choice))) text += choice;
      }
    } else {
      text += pattern[at];
    }
  }
  return complete;
}

void Diagnostic::print(const char *severity) {
  auto position = [&](const std::string &place) {
    const std::string &file = facts_[place + ".file"];
    return is_source(file.c_str()) ? file + ":" + facts_[place + ".line"] : "acc";
  };
  std::string all;
  for (const Wording *row = WORDINGS; row->kind; row++) {
    std::string text, detail;
    if (facts_["kind"] != row->kind) continue;
    bool complete = fill(row->text, text);
    if (!fill(row->detail, detail) || (!complete && row->role != Wording::MESSAGE)) continue;
    if (row->role == Wording::MESSAGE) {
      all += position("here") + ": " + severity + ": " + text + " [" + detail + "]\n";
    } else if (row->role == Wording::RELATED) {
      for (; !facts_[detail + ".file"].empty(); detail += '+')
        all += position(detail) + ": note: " + text + "\n";
    } else {
      all += "  cure: " + (text.empty() ? "Add this" : text);
      if (!detail.empty()) fill("<, before line {before.line}>:\n    {sentinel} ", all);
      all += detail + "\n";
    }
  }
  fputs(all.c_str(), stderr);
}

// A procedure may know an array as `x` that the clause which needs changing calls `a`.
void Diagnostic::add_other_name() {
  auto fact = [&](const std::string &field) { return facts_.count(field) ? facts_[field] : ""; };
  auto root = [](const std::string &name) {
    size_t start = std::min(name.find_first_not_of("*("), name.size());
    return name.substr(start, name.find_first_of(".%[()-", start) - start);
  };
  for (std::string place : {"unmapped", "mapped", "writer"}) {
    std::string name = fact(place + "_name"), own = root(fact("variable"));
    if (own.empty() || root(name).empty() || name.find(' ') != name.npos || root(name) == own)
      continue;
    with("known_as", name).with("known.line", fact(place + ".line"));
    return;
  }
}

void Diagnostic::give(const char *severity) {
  add_other_name();
  with("severity", severity).with("sentinel", facts_.count("fortran") ? "!$acc" : "#pragma acc");
  trace::open();
  if (!trace::recorded) return print(severity);
  std::string fields;
  for (auto &[field, text] : facts_) fields += field + '\0' + text + '\0';
  trace::diagnostic(fields);
}

Diagnostic said(const char *code, const acc_place *place, const std::string &message,
                const char *variable) {
  return Diagnostic("said", place, variable).with("code", code).with("message", message);
}

void Diagnostic::stop() {
  static pthread_t first;
  pthread_t none = 0;
  if (!__atomic_compare_exchange_n(&first, &none, pthread_self(), false, __ATOMIC_SEQ_CST,
                                   __ATOMIC_SEQ_CST)) {
    while (none != pthread_self()) pause();  // another gang is already stopping the program
    _exit(1);
  }
  // What follows can block on a lock that the stopped program holds.
  signal(SIGALRM, [](int) { _exit(1); });
  alarm(2);
  fflush(stdout);
  trace::mark_stopped();
  give("error");
  acc_rt_salvage();
  trace::finish();
  flush_output();
  _exit(1);
}

Diagnostic kernel_failure(const acc_place *kernel, const char *message) {
  for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
    int line, length = 0;
    if (!isdigit(colon[1]) || sscanf(colon, ":%d: %n", &line, &length) != 1 || !length) continue;
    std::string file(message, colon);
    acc_place place = {file.c_str(), line, line, "", 0};
    return said("crash", &place, colon + length).place("kernel", kernel);
  }
  return said("crash", kernel, message);
}

bool first_time(const acc_place *place, const char *code, const void *subject) {
  Locked locked(diagnostic_mutex);
  const void *&seen = remembered(place, code, subject);
  bool first = !seen;
  seen = code;
  return first;
}

const acc_place *place_of_call(const char *routine, const void *caller) {
  Locked locked(diagnostic_mutex);
  const void *&place = remembered(routine, nullptr, caller);
  if (!place) {
    size_t offset = heap::offset_in_program(caller);
    place =
        new acc_place{offset ? strdup(format("@%zx", offset - 1).c_str()) : "", 0, 0, routine, 0};
  }
  return static_cast<const acc_place *>(place);
}

}  // namespace acc

void acc_rt_say(const acc_place *place, const char *code, const char *severity,
                const char *variable, const char *pattern, ...) {
  using namespace acc;
  Locked locked(diagnostic_mutex);
  constexpr size_t MOST_WORDINGS = 4;  // of one pattern, whose numbers may change with every call
  const void *&known = remembered(place, pattern, variable);
  if (!known) known = new std::vector<std::string>;
  auto &given = *static_cast<std::vector<std::string> *>(const_cast<void *>(known));
  if (given.size() == MOST_WORDINGS) return;
  va_list arguments;
  va_start(arguments, pattern);
  std::string message = vformat(pattern, arguments);
  va_end(arguments);
  Diagnostic diagnostic = said(code, place, message, variable);
  if (strcmp(severity, "error") == 0) diagnostic.stop();
  if (std::count(given.begin(), given.end(), message)) return;
  given.push_back(message);
  diagnostic.give(severity);
}
