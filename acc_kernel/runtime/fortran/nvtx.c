/* The routines of the `nvtx` module. gfortran passes a string's length as a last argument. */
#include <nvToolsExt.h>
#include <stdlib.h>
#include <string.h>
#include "underscores.h"

static char *trimmed(const char *name, size_t length) {
  while (length > 0 && name[length - 1] == ' ') length--;
  return strndup(name, length);
}

void f_nvtx_push_(const char *name, const int *id, size_t length) {
  char *text = trimmed(name, length);
  nvtxRangePushA(text ? text : "");
  free(text);
}

void f_nvtx_mark_(const char *name, size_t length) {
  char *text = trimmed(name, length);
  nvtxMarkA(text ? text : "");
  free(text);
}

WITH_ANY_UNDERSCORES(f_nvtx_push)
WITH_ANY_UNDERSCORES(f_nvtx_mark)
