/* The entry of an executable from `acc cc`, which is linked with --wrap=main. */
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "start.h"

acc_main __real_main;

static void report(int signal, const void *address, int stack_overflow, void **frames, int count) {
  (void)frames, (void)count;
  if (stack_overflow)
    dprintf(STDERR_FILENO,
            "error: stack overflow: endless recursion, or too large a local array\n");
  else if (signal == SIGSEGV)
    dprintf(STDERR_FILENO, "error: segmentation fault at address %p\n", address);
}

static int profiled_main(int argc, char **argv, char **environment) {
  acc_rt_profile(__real_main);
  return __real_main(argc, argv, environment);
}

int __wrap_main(int argc, char **argv) {
  atexit(acc_rt_finish);
  acc_start(profiled_main, argc, argv, report);
}
