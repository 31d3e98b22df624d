/* Lets a trial use the user's files without changing one. Only `trial-runner` has this file, whose
 * functions come before the C library's for the program, libgfortran and libstdc++ alike.
 *
 * A file that is opened for writing gets a stand-in in the working folder, which is a scratch
 * folder: `out/u.dat` becomes `%home%me%out%u.dat`. It starts as a copy, unless it is to start
 * empty. A file that has no stand-in is read where it is. If neither is possible, as for a pipe,
 * the run ends and leaves the file `given-up`.
 */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include "stand_ins.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fence.h"

enum { MOST_COPIED = 256 << 20 }; /* bytes: a copy must leave time for the program */

static const char *users_folder; /* null while the runner opens its own files */

void acc_use_stand_ins(void) {
  acc_fence_writes(); /* a second guard, where Linux has it */
  users_folder = getenv("ACC_KERNEL_USERS_FOLDER");
}

static _Noreturn void give_up(void) {
  openat(AT_FDCWD, "given-up", O_WRONLY | O_CREAT, 0600);
  _exit(1);
}

static void copy(const char *from, const char *to, off_t bytes) {
  int source = openat(AT_FDCWD, from, O_RDONLY);
  int target = openat(AT_FDCWD, to, O_WRONLY | O_CREAT, 0600);
  if (bytes > MOST_COPIED || sendfile(target, source, NULL, bytes) != bytes) give_up();
  close(source), close(target);
}

/* The full path that the user's run meant, and the name of its stand-in. */
typedef struct {
  char original[PATH_MAX], stand_in[NAME_MAX + 1];
} Names;

static void find_names(const char *path, Names *names) {
  char joined[PATH_MAX];
  if (snprintf(joined, PATH_MAX, "%s/%s", *path == '/' ? "" : users_folder, path) >= PATH_MAX)
    give_up();
  if (!realpath(joined, names->original)) strcpy(names->original, joined);
  size_t length = strlen(names->original);
  strcpy(names->stand_in, names->original + (length > NAME_MAX ? length - NAME_MAX : 0));
  for (char *slash; (slash = strchr(names->stand_in, '/'));) *slash = '%';
}

/* What to open in place of `path`, with these flags of `open`. It may point into `names`. */
static const char *redirected(const char *path, int flags, Names *names) {
  if (!users_folder || !path || !strcmp(path, "/dev/null") || !strcmp(path, "/dev/urandom"))
    return path;
  find_names(path, names);
  struct stat file;
  if (!access(names->stand_in, F_OK) || stat(names->original, &file)) return names->stand_in;
  if (!S_ISREG(file.st_mode)) give_up();
  if ((flags & O_ACCMODE) == O_RDONLY && !(flags & O_TRUNC)) return names->original;
  copy(names->original, names->stand_in, flags & O_TRUNC ? 0 : file.st_size);
  if (flags & O_EXCL) unlinkat(AT_FDCWD, names->stand_in, 0); /* the user's run has made it */
  return names->stand_in;
}

static int flags_of(const char *mode) {
  if (*mode == 'w') return O_WRONLY | O_TRUNC | (strchr(mode, 'x') ? O_EXCL : 0);
  return *mode == 'a' || strchr(mode, '+') ? O_RDWR : O_RDONLY;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  int mode = flags & O_CREAT ? va_arg(rest, int) : 0;
  va_end(rest);
  Names names;
  return openat(AT_FDCWD, redirected(path, flags, &names), flags, mode);
}

FILE *fopen(const char *path, const char *mode) {
  FILE *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
  Names names;
  return real(redirected(path, flags_of(mode), &names), mode);
}

int unlink(const char *path) {
  if (!users_folder) return unlinkat(AT_FDCWD, path, 0);
  Names names;
  find_names(path, &names);
  unlinkat(AT_FDCWD, names.stand_in, 0);
  return 0;
}

int open64(const char *, int, ...) __attribute__((alias("open")));
FILE *fopen64(const char *, const char *) __attribute__((alias("fopen")));
int remove(const char *) __attribute__((alias("unlink")));
