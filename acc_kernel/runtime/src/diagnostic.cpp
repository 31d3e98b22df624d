#include "diagnostic.h"

#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include <array>

#include "heap.h"
#include "trace.h"

namespace acc {

static Mutex diagnostic_mutex;

// What is kept for three addresses; null at first.
static const void *&remembered(const void *a, const void *b, const void *c) {
  static auto &table = *new std::map<std::array<uintptr_t, 3>, const void *>;
  return table[{address(a), address(b), address(c)}];
}

static std::string position(const std::string &file, int line) {
  return is_source(file.c_str()) ? format("%s:%d", file.c_str(), line) : "acc";
}

// The program's own buffered output comes before our last word.
static void flush_output() {
  fflush(nullptr);
  if (void *fortran = dlopen("libgfortran.so.5", RTLD_LAZY | RTLD_NOLOAD))
    if (auto flush = reinterpret_cast<void (*)(int *)>(dlsym(fortran, "_gfortran_flush_i4")))
      flush(nullptr);
}

Diagnostic::Diagnostic(const char *code, const acc_place *place, const char *variable,
                       std::string message)
    : code_(code),
      file_(place ? place->file : ""),
      variable_(variable ? variable : ""),
      message_(std::move(message)),
      line_(place ? place->line : 0) {}

Diagnostic &Diagnostic::at(int line) {
  if (line > 0) line_ = line;
  return *this;
}

Diagnostic &Diagnostic::fields(std::initializer_list<std::string> more) {
  for (const std::string &field : more) extra_fields_.append(field).push_back('\0');
  return *this;
}

Diagnostic &Diagnostic::related(const acc_place *place, const std::string &message, int line) {
  if (!place) return *this;
  if (line <= 0) line = place->line;
  extra_text_ += position(place->file, line) + ": note: " + message + "\n";
  return fields({"related", place->file, format("%d", line), message});
}

Diagnostic &Diagnostic::cure(const std::string &title) {
  extra_text_ += "  cure: " + title + "\n";
  return fields({"cure", title, "", "0", ""});
}

Diagnostic &Diagnostic::cure(const std::string &title, const acc_place *before,
                             const std::string &directive) {
  std::string line = (before->fortran ? "!$acc " : "#pragma acc ") + directive;
  std::string where = before->line ? format(", before line %d", before->line) : "";
  extra_text_ += "  cure: " + title + where + ":\n    " + line + "\n";
  return fields({"cure", title, before->file, format("%d", before->line), line});
}

void Diagnostic::give(const char *severity) {
  trace::open();
  if (!trace::recorded) {
    fprintf(stderr, "%s: %s: %s [%s]\n%s", position(file_, line_).c_str(), severity,
            message_.c_str(), code_, extra_text_.c_str());
    return;
  }
  std::string extras;
  extras.swap(extra_fields_);
  fields({code_, severity, file_, format("%d", line_), variable_, message_});
  trace::diagnostic(extra_fields_ + extras);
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
    return Diagnostic("crash", &place, nullptr, colon + length).related(kernel, "in this kernel");
  }
  return Diagnostic("crash", kernel, nullptr, message);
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

std::string mention(const acc_place *place) {
  return format(place->line ? "`%s` on line %d" : "`%s`", place->directive, place->line);
}

}  // namespace acc

void acc_rt_say(const acc_place *place, const char *code, const char *severity,
                const char *variable, const char *pattern, ...) {
  using namespace acc;
  Locked locked(diagnostic_mutex);
  constexpr size_t MOST_WORDINGS = 4;  // of one pattern, whose numbers may change with every call
  const void *&known = remembered(place, pattern, variable);
  if (!known) known = new std::vector<std::string>;
  auto &said = *static_cast<std::vector<std::string> *>(const_cast<void *>(known));
  if (said.size() == MOST_WORDINGS) return;
  va_list arguments;
  va_start(arguments, pattern);
  std::string message = vformat(pattern, arguments);
  va_end(arguments);
  Diagnostic diagnostic(code, place, variable, message);
  if (strcmp(severity, "error") == 0) diagnostic.stop();
  if (std::count(said.begin(), said.end(), message)) return;
  said.push_back(message);
  diagnostic.give(severity);
}
