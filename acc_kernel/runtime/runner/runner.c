/* Runs a program, which does not exist yet when the runner starts: the device is made ready
 * while the program is built, or while the user types.
 *
 *     runner DEVICE CONTROL STATUS STDOUT STDERR TRACE
 *
 * All but DEVICE are paths, since descriptors do not pass through mpirun. CONTROL brings a byte
 * count and that many bytes of null-terminated words: the program, its folder, its standard input
 * (or nothing), "renewable" (or nothing), then its arguments. When CONTROL closes, the owner is
 * gone, and the runner ends with all that it started. STATUS takes one line for each event;
 * execution/watch.py reads them.
 *
 * After a renewable program has exited with status 0, the runner stays. A byte on CONTROL then has
 * it made as new (renewal.c), and STATUS answers with `+` and is ready again, or with `-`.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "fence.h"
#include "renewal.h"
#include "stand_ins.h"
#include "start.h"
#include "usage.h"

enum { DEVICE = 1, CONTROL, STATUS, STDOUT, STDERR, TRACE };

static int control = -1, status = STDERR_FILENO;
static pid_t self;
static uintptr_t program_base, program_end;
static double began;
static void *loaded_program;
static jmp_buf after_program;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec + time.tv_nsec * 1e-9;
}

static _Noreturn void fail(const char *what, const char *why) {
  dprintf(status, "failed %s: %s\n", what, why);
  _exit(127);
}

static int open_or_fail(const char *path, int flags) {
  int file = open(path, flags | O_CLOEXEC);
  if (file < 0) fail(path, strerror(errno));
  return file;
}

static void redirect(int stream, const char *path, int flags) {
  int file = open_or_fail(path, flags);
  if (dup2(file, stream) < 0) fail(path, strerror(errno));
  close(file);
}

static _Noreturn void end_with_owner(void) {
  kill(getpgrp() == self ? 0 : self, SIGKILL);
  _exit(127);
}

static void receive(void *buffer, size_t bytes) {
  for (char *at = buffer; bytes;) {
    ssize_t got = read(control, at, bytes);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) end_with_owner();
    at += got, bytes -= got;
  }
}

static void *watch_owner(void *unused) {
  (void)unused;
  while (poll(&(struct pollfd){.fd = control}, 1, -1) < 0) continue; /* until it is closed */
  end_with_owner();
}

/* A child may leave our process group. Linux then kills it when CONTROL closes. */
static const char *control_path;
static void tie_child(void) {
  int file = open(control_path, O_RDONLY | O_NONBLOCK);
  if (file >= 0 && !fcntl(file, F_SETOWN, getpid()) && !fcntl(file, F_SETSIG, SIGKILL))
    fcntl(file, F_SETFL, O_ASYNC);
}

/* An optimizer turns `while (1) n++;` into one jump to itself, which it gives no line. The line
 * table then answers with the line of whatever lies before it. */
static int is_jump_to_itself(const void *instruction) {
#if defined(__x86_64__)
  const unsigned char *bytes = instruction;
  return bytes[0] == 0xeb && bytes[1] == 0xfe;
#elif defined(__aarch64__)
  return *(const uint32_t *)instruction == 0x14000000;
#else
  return (void)instruction, 0;
#endif
}

static void report_crash(int signal, const void *address, int overflow, void **frames, int count) {
  if (getpid() != self) return;
  char line[2048];
  int length = sprintf(line, "signal %d %lu %d", signal, (unsigned long)address, overflow);
  for (int i = 0; i < count; i++) {
    uintptr_t at = (uintptr_t)frames[i] - (i > 0);
    if (at < program_base || at >= program_end) continue;
    if (i == 0 && signal == SIGINT && is_jump_to_itself(frames[0])) continue;
    length += sprintf(line + length, " %lx", (unsigned long)(at - program_base));
  }
  line[length++] = '\n';
  if (write(status, line, length) < 0) return;
}

static void finish(int code, void *unused) {
  (void)code, (void)unused;
  if (getpid() != self) return;
  acc_rt_finish();
  dprintf(status, "seconds %.9f\n", now() - began);
  if (feof(stdin)) dprintf(status, "input-ended\n");
}

/* Tearing a CUDA context down takes longer than a build, so the owner is told before it. */
static void after_everything(int code, void *unused) {
  (void)unused;
  if (getpid() != self) return;
  fflush(NULL);
  dprintf(status, "exit %d\n", code & 255);
}

/* This follows the program's own exit handlers. The rest of `exit` would end the driver, so it is
 * left by a jump, and unloading runs the destructors instead. */
static void stay_for_another(int code, void *unused) {
  if ((code & 255) || syscall(SYS_gettid) != self || !loaded_program || acc_rt_is_busy()) return;
  if (!acc_detach_program()) return;
  dlclose(loaded_program);
  after_everything(code, unused);
  longjmp(after_program, 1);
}

/* Exit handlers run last to first, and this is called before even the loader registers its own. */
static void register_last_handler(void) { on_exit(after_everything, NULL); }
__attribute__((section(".preinit_array"), used)) static void (*early)(void) = register_last_handler;

static int find_program_end(struct dl_phdr_info *info, size_t size, void *unused) {
  (void)size, (void)unused;
  for (int i = 0; info->dlpi_addr == program_base && i < info->dlpi_phnum; i++) {
    uintptr_t end = program_base + info->dlpi_phdr[i].p_vaddr + info->dlpi_phdr[i].p_memsz;
    if (end > program_end) program_end = end;
  }
  return 0;
}

/* Loading runs the program's constructors, so it too happens under the crash handlers. */
static const char *program_path;
static int load_and_run(int argc, char **argv, char **environment) {
  acc_restart_usage();
  acc_rt_start();
  if (getenv("ACC_KERNEL_FENCE") && acc_fence_writes())
    fail("keeping it from your files needs Landlock, of Linux 5.13", strerror(errno));
  if (acc_use_stand_ins) acc_use_stand_ins();
  began = now();
  void *program = loaded_program = dlopen(program_path, RTLD_NOW | RTLD_GLOBAL);
  struct link_map *map;
  if (!program || dlinfo(program, RTLD_DI_LINKMAP, &map)) fail("loading it", dlerror());
  program_base = map->l_addr;
  dl_iterate_phdr(find_program_end, NULL);
  acc_main *entry = (acc_main *)dlsym(program, "main");
  if (!entry) fail("loading it", "it has no main");
  acc_rt_profile(entry);
  errno = 0;
  return entry(argc, argv, environment);
}

/* The program is killed first when memory runs out, not the notebook; and it dumps no core. */
static void limit_damage(void) {
  int score = open("/proc/self/oom_score_adj", O_WRONLY);
  if (score >= 0) dprintf(score, "1000"), close(score);
  setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
}

static void start_watchdog(void) {
  sigset_t all, none;
  sigfillset(&all), sigemptyset(&none);
  pthread_t thread;
  pthread_sigmask(SIG_SETMASK, &all, NULL);
  int error = pthread_create(&thread, NULL, watch_owner, NULL);
  pthread_sigmask(SIG_SETMASK, &none, NULL);
  if (error) fail("starting a thread", strerror(error));
}

/* Gives the request's words, which the next call frees. */
static char **receive_request(int *count) {
  static char *text, **words;
  free(text), free(words);
  uint32_t bytes;
  receive(&bytes, sizeof bytes);
  text = malloc(bytes), words = calloc(bytes + 1, sizeof *words);
  if (!text || !words) fail("runner", strerror(ENOMEM));
  receive(text, bytes);
  *count = 0;
  for (char *word = text; word < text + bytes; word += strlen(word) + 1) words[(*count)++] = word;
  return words;
}

/* It returns only if the program has ended in such a way that another may follow. */
static void serve_request(void) {
  enum { PROGRAM, FOLDER, INPUT, RENEWABLE, ARGUMENTS };
  int count;
  char **words = receive_request(&count);
  program_path = words[PROGRAM];
  if (chdir(words[FOLDER])) fail(words[FOLDER], strerror(errno));
  if (*words[INPUT]) redirect(STDIN_FILENO, words[INPUT], O_RDONLY);
  setvbuf(stdout, NULL, _IOLBF, 1 << 16);
  setvbuf(stdin, NULL, _IOLBF, 0); /* a read then flushes the prompt that was printed before it */
  if (acc_isolate_program(*words[RENEWABLE])) on_exit(stay_for_another, NULL);
  on_exit(finish, NULL);
  if (!setjmp(after_program))
    acc_start(load_and_run, count - ARGUMENTS, words + ARGUMENTS, report_crash);
}

static void renew(char **paths) {
  char order;
  receive(&order, 1);
  acc_release_stack();
  program_base = program_end = 0, loaded_program = NULL;
  setenv("ACC_KERNEL_TRACE", paths[TRACE], 1); /* the runtime has taken it out */
  if (acc_renew_process(paths[STDOUT], paths[STDERR])) return;
  dprintf(status, "-");
  _exit(0);
}

int main(int argc, char **argv) {
  if (argc != TRACE + 1) fail("runner", "wrong arguments");
  self = getpid();
  control = open_or_fail(control_path = argv[CONTROL], O_RDONLY);
  status = open_or_fail(argv[STATUS], O_WRONLY);
  redirect(STDOUT_FILENO, argv[STDOUT], O_WRONLY);
  redirect(STDERR_FILENO, argv[STDERR], O_WRONLY);
  setenv("ACC_KERNEL_TRACE", argv[TRACE], 1);
  limit_damage();
  start_watchdog();
  if ((errno = pthread_atfork(NULL, NULL, tie_child))) fail("runner", strerror(errno));
  acc_rt_remember();
  for (const char *renewed = "";; renewed = "+") {
    acc_rt_warm(atoi(argv[DEVICE]));
    dprintf(status, "%sready %d\n", renewed, self);
    serve_request();
    renew(argv);
  }
}
