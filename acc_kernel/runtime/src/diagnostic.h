// What the runtime tells the user: into the trace, or on standard error if there is none.
#pragma once

#include "base.h"

namespace acc {

class Diagnostic {
 public:
  // `place` and `variable` may be null.
  Diagnostic(const char *code, const acc_place *place, const char *variable, std::string message);

  // Another line of the place's file; 0 changes nothing.
  Diagnostic &at(int line);
  Diagnostic &related(const acc_place *, const std::string &message, int line = 0);
  Diagnostic &cure(const std::string &title);
  // A cure that puts a directive, given without its sentinel, on a line before `before`.
  Diagnostic &cure(const std::string &title, const acc_place *before, const std::string &directive);
  // Any further fields that execution/trace.py knows.
  Diagnostic &fields(std::initializer_list<std::string>);

  void give(const char *severity = "warning");
  // Gives it as an error, and ends the program with status 1.
  [[noreturn]] void stop();

 private:
  const char *code_;
  std::string file_, variable_, message_, extra_fields_, extra_text_;
  int line_;
};

// What a kernel says when it fails. A message that starts with "FILE:LINE: " is placed there.
Diagnostic kernel_failure(const acc_place *kernel, const char *message);

// True once for each place, code and subject, so that a loop does not repeat a diagnostic.
bool first_time(const acc_place *, const char *code, const void *subject = nullptr);

// The place of a call to `routine` that returns to `caller`. Only an address is known, so its file
// is "@" and the offset in the program, which the trace's reader turns into a line.
const acc_place *place_of_call(const char *routine, const void *caller);
inline bool is_source(const char *file) { return *file && *file != '@'; }
// "`update` on line 12"
std::string mention(const acc_place *);

}  // namespace acc
