/* Runs one program, which does not exist yet when the runner starts: the device is made ready
 * while the program is built, or while the user types.
 *
 *     runner DEVICE CONTROL STATUS STDOUT STDERR TRACE
 *
 * All but DEVICE are paths, since descriptors do not pass through mpirun. CONTROL brings a byte
 * count and that many bytes of null-terminated words: the program, its folder, its standard input
 * (or nothing), then its arguments. When CONTROL closes, the owner is gone, and the runner ends
 * with all that it started. STATUS takes one line for each event; execution/runner.py reads them.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "fence.h"
#include "start.h"

static int control = -1, status = STDERR_FILENO;
static pid_t self;
static uintptr_t program_base, program_end;
static double began;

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

static void receive(void *buffer, size_t bytes) {
  for (char *at = buffer; bytes;) {
    ssize_t got = read(control, at, bytes);
    if (got < 0 && errno == EINTR) continue;
    if (got <= 0) {
      kill(getpgrp() == self ? 0 : self, SIGKILL);
      _exit(127);
    }
    at += got, bytes -= got;
  }
}

static void *watch_owner(void *unused) {
  for (char byte;;) receive(&byte, 1);
  return unused;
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

static void finish(void) {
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
  acc_rt_start();
  if (getenv("ACC_KERNEL_FENCE") && acc_fence_writes())
    fail("keeping it from your files needs Landlock, of Linux 5.13", strerror(errno));
  began = now();
  void *program = dlopen(program_path, RTLD_NOW | RTLD_GLOBAL);
  struct link_map *map;
  if (!program || dlinfo(program, RTLD_DI_LINKMAP, &map)) fail("loading it", dlerror());
  program_base = map->l_addr;
  dl_iterate_phdr(find_program_end, NULL);
  acc_main *entry = (acc_main *)dlsym(program, "main");
  if (!entry) fail("loading it", "it has no main");
  acc_rt_profile(entry);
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

int main(int argc, char **argv) {
  if (argc != 7) fail("runner", "wrong arguments");
  self = getpid();
  control = open_or_fail(control_path = argv[2], O_RDONLY);
  status = open_or_fail(argv[3], O_WRONLY);
  redirect(STDOUT_FILENO, argv[4], O_WRONLY);
  redirect(STDERR_FILENO, argv[5], O_WRONLY);
  setvbuf(stdout, NULL, _IOLBF, 1 << 16);
  setenv("ACC_KERNEL_TRACE", argv[6], 1);
  limit_damage();
  acc_rt_warm(atoi(argv[1]));
  dprintf(status, "ready %d\n", self);

  uint32_t bytes;
  receive(&bytes, sizeof bytes);
  char *text = malloc(bytes), **words = calloc(bytes + 1, sizeof *words);
  if (!text || !words) fail("runner", strerror(ENOMEM));
  receive(text, bytes);
  int count = 0;
  for (char *word = text; word < text + bytes; word += strlen(word) + 1) words[count++] = word;
  start_watchdog();
  if ((errno = pthread_atfork(NULL, NULL, tie_child))) fail("runner", strerror(errno));

  program_path = words[0];
  if (chdir(words[1])) fail(words[1], strerror(errno));
  if (*words[2]) redirect(STDIN_FILENO, words[2], O_RDONLY);
  setvbuf(stdin, NULL, _IOLBF, 0); /* a read then flushes the prompt that was printed before it */
  atexit(finish);
  acc_start(load_and_run, count - 3, words + 3, report_crash);
}
