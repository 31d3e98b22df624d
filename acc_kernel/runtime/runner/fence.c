/* Keeps a program from changing the user's files, with Landlock, which needs no privileges.
 * Its interface is spelled out here because older systems have no <linux/landlock.h>.
 */
#define _GNU_SOURCE
#include "fence.h"

#include <fcntl.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446 }; /* on every architecture */
enum { ASK_VERSION = 1, PATH_BENEATH = 1 };
enum {
  WRITE_FILE = 1 << 1,
  REMOVE_AND_MAKE = 0x1ff << 4, /* a bit for each kind of file */
  MOVE_FILE = 1 << 13,          /* from version 2 */
  TRUNCATE_FILE = 1 << 14,      /* from version 3 */
};

static int allow(int ruleset, const char *path, uint64_t rights) {
  struct __attribute__((packed)) {
    uint64_t rights;
    int32_t file;
  } rule = {rights, open(path, O_PATH | O_CLOEXEC)};
  if (rule.file < 0 || syscall(ADD_RULE, ruleset, PATH_BENEATH, &rule, 0)) return -1;
  return close(rule.file);
}

int acc_fence_writes(void) {
  long version = syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
  if (version < 0) return -1;
  uint64_t rights = WRITE_FILE | REMOVE_AND_MAKE;
  if (version >= 2) rights |= MOVE_FILE;
  if (version >= 3) rights |= TRUNCATE_FILE;
  int ruleset = syscall(CREATE_RULESET, &rights, sizeof rights, 0);
  if (ruleset < 0 || allow(ruleset, ".", rights) || allow(ruleset, "/dev/null", WRITE_FILE))
    return -1;
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(RESTRICT_SELF, ruleset, 0)) return -1;
  return close(ruleset);
}
