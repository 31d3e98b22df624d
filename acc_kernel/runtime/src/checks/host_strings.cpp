// Under `--check`: the strings that the C library reads for the host's code.
#include <cstdarg>

#include "watch.h"

void acc_rt_host_string(const char *string, long long most, const void *caller) {
  if (!string || !acc::watch::tracker) return;
  long long length = strnlen(string, most < 0 ? SIZE_MAX : most);
  // The end of a string is part of its value.
  acc_rt_host_access(string, length + (length != most), ACC_SITE_READS, caller);
}

// A conversion is `%`, flags and a width, `.` and a precision, a size, and a letter. Its arguments
// must be passed over by their types, so one that we do not know, such as `%1$s`, ends the search.
void acc_rt_host_printed(const char *format, va_list given, const void *caller) {
  va_list arguments;
  va_copy(arguments, given);
  for (const char *at = format; (at = strchr(at, '%')); at++) {
    at += 1 + strspn(at + 1, "-+ #'0123456789");
    if (*at == '*') va_arg(arguments, int), at++;
    long long precision = -1;
    if (*at == '.') {
      precision = *++at == '*' ? va_arg(arguments, int) : atoi(at);
      at += strspn(at, "*0123456789");
    }
    at += strspn(at, "h");
    size_t size_letters = strspn(at, "lLjztq");
    at += size_letters;
    if (!*at) break;
    if (*at == 's' && !size_letters)
      acc_rt_host_string(va_arg(arguments, const char *), precision, caller);
    else if (strchr("spn", *at)) va_arg(arguments, void *);
    else if (strchr("diouxXc", *at) && size_letters) va_arg(arguments, long long);
    else if (strchr("diouxXc", *at)) va_arg(arguments, int);
    else if (strchr("aAeEfFgG", *at) && at[-1] == 'L') va_arg(arguments, long double);
    else if (strchr("aAeEfFgG", *at)) va_arg(arguments, double);
    else if (*at != '%') break;
  }
  va_end(arguments);
}
