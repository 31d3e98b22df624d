/* The state of the process and of the C library, both of which the driver shares with the program.
 *
 * A renewable program calls only the functions that execution/renewal.py lists, and this file puts
 * back all that those can change. The runtime sees to itself and to the heap (core/renewal.cpp).
 */
#define _GNU_SOURCE
#include "renewal.h"

#include <acc_runner.h>
#include <dlfcn.h>
#include <fenv.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each program leaves a few entries in the C library's tables, of thread keys and fork handlers. */
enum { MOST_PROGRAMS = 100 };

static int is_isolated;
static struct {
  struct sigaction actions[NSIG];
  fenv_t arithmetic;
  cpu_set_t processors; /* OpenMP's library may bind the thread as it is loaded */
  FILE *standard[3];
  int streams;
  char **environment;
} before;

/* The C library chains its open streams, with the newest first. */
static int count_streams(void) {
  FILE *newest = fopen("/dev/null", "re");
  int count = 0;
  for (FILE *stream = newest; stream; stream = stream->_chain) count++;
  if (newest) fclose(newest);
  return count;
}

/* A program can write into what `getenv` or `main`'s third argument gives it. */
static void copy_environment(void) {
  size_t count = 0;
  while (environ[count]) count++;
  before.environment = calloc(count + 1, sizeof *environ);
  for (size_t at = 0; at < count; at++) before.environment[at] = strdup(environ[at]);
}

static int is_environment_as_before(void) {
  char **now = environ;
  int same = 1;
  for (char **then = before.environment; *then; free(*then++))
    same = same && *now && !strcmp(*now++, *then);
  free(before.environment);
  return same && !*now;
}

int acc_isolate_program(int wanted) {
  static int programs;
  is_isolated = acc_rt_isolate(wanted && ++programs < MOST_PROGRAMS);
  if (!is_isolated) return 0;
  for (int number = 1; number < NSIG; number++) sigaction(number, NULL, &before.actions[number]);
  fegetenv(&before.arithmetic);
  sched_getaffinity(0, sizeof before.processors, &before.processors);
  before.standard[0] = stdin, before.standard[1] = stdout, before.standard[2] = stderr;
  before.streams = count_streams();
  copy_environment();
  return 1;
}

static int are_streams_as_before(void) {
  FILE *now[] = {stdin, stdout, stderr};
  for (int at = 0; at < 3; at++)
    if (now[at] != before.standard[at] || fileno(now[at]) != at) return 0;
  return count_streams() == before.streams;
}

/* A stream's buffer may be one of the program's variables. */
int acc_detach_program(void) {
  return are_streams_as_before() && !setvbuf(stdout, NULL, _IONBF, 0) &&
         !setvbuf(stderr, NULL, _IONBF, 0);
}

/* Opening a stream again drops its buffer, its mode and its flags. Its descriptor stays. */
static int renew_streams(const char *output, const char *errors) {
  return are_streams_as_before() && freopen("/dev/null", "r", stdin) &&
         freopen(output, "w", stdout) && freopen(errors, "w", stderr) &&
         !setvbuf(stderr, NULL, _IONBF, 0);
}

int acc_renew_process(const char *output, const char *errors) {
  for (int number = 1; number < NSIG; number++) sigaction(number, &before.actions[number], NULL);
  fesetenv(&before.arithmetic);
  sched_setaffinity(0, sizeof before.processors, &before.processors);
  srandom(1);
  seed48((unsigned short[3]){0});
  static char no_tokens[1];
  strtok(no_tokens, "");
  return is_environment_as_before() && renew_streams(output, errors) && acc_rt_renew();
}

/* The driver may ask for an exit handler at any call. It would run at the program's `exit`, and end
 * what the next program needs. A runner that stays is ended by a signal, and needs none. */
int __cxa_atexit(void (*handler)(void *), void *argument, void *object) {
  if (is_isolated && acc_rt_outlasts(handler)) return 0;
  __typeof__(__cxa_atexit) *usual = dlsym(RTLD_NEXT, "__cxa_atexit");
  return usual(handler, argument, object);
}
