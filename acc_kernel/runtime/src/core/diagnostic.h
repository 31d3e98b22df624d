// What the runtime finds, as facts. They go into the trace, for Python to word. With no trace they
// are worded here, on standard error. Either way the words are those of acc_kernel/codes.py.
#pragma once

#include "base.h"

namespace acc {

struct Block;
struct Queue;

// One line of the table in codes.py, which toolchain/native.py writes out. The last has no kind.
struct Wording {
  const char *kind;
  enum { MESSAGE, RELATED, CURE } role;
  const char *text;
  const char *detail;  // a message's code, a related line's place, or the directive of a cure
};
extern const Wording WORDINGS[];

class Diagnostic {
 public:
  // `kind` is a key of FINDINGS in codes.py. `here` and `variable` may be null.
  Diagnostic(const char *kind, const acc_place *here, const char *variable = nullptr);

  // Each of these adds a field, unless its value is empty, false or null.
  Diagnostic &with(const std::string &field, const std::string &text);
  Diagnostic &with(const std::string &field, long long number);
  Diagnostic &flag(const char *field, bool holds) { return with(field, holds ? "1" : ""); }
  // A `line` above 0 stands in for the place's own.
  Diagnostic &place(const std::string &field, const acc_place *, int line = 0);
  Diagnostic &at(int line) { return line > 0 ? with("here.line", line) : *this; }
  // Adds the block's `section`, and the place where it was `mapped`.
  Diagnostic &about(const Block &);
  // Adds the calls of the program's own that have led here, as `frame0` and so on.
  Diagnostic &callers();
  // Adds the queues of a hazard. The `later` access has none if the host makes it.
  Diagnostic &queues(const Queue &earlier, const Queue *later);

  void give(const char *severity = "warning");
  // Gives it as an error, and ends the program with status 1.
  [[noreturn]] void stop();

 private:
  // Appends the filled template to `text`. Returns false if a field that it needs is missing.
  bool fill(const std::string &pattern, std::string &text);
  void add_other_name();
  void print(const char *severity);

  std::map<std::string, std::string> facts_;
};

// A finding that is one sentence, with no cure.
Diagnostic said(const char *code, const acc_place *, const std::string &message,
                const char *variable = nullptr);

// What a kernel says when it fails. A message that starts with "FILE:LINE: " is placed there.
Diagnostic kernel_failure(const acc_place *kernel, const char *message);

// True once for each place, code and subject, so that a loop does not repeat a diagnostic.
bool first_time(const acc_place *, const char *code, const void *subject = nullptr);

// The place of a call to `routine` that returns to `caller`. Only an address is known, so its file
// is "@" and the offset in the program, which the trace's reader turns into a line.
const acc_place *place_of_call(const char *routine, const void *caller);
inline bool is_source(const char *file) { return *file && *file != '@'; }

}  // namespace acc
