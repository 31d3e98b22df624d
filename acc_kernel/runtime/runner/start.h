/* How a program's main is called, in the runner and in an executable alike. */
#ifndef ACC_START_H
#define ACC_START_H

#include <acc_runner.h>

typedef int acc_main(int, char **, char **);

/* Told of a fatal signal, on the thread that got it. `frames` starts with the faulting instruction,
 * and goes on with return addresses. Only what is safe in a signal handler may be done. */
typedef void acc_crash_reporter(int signal, const void *address, int stack_overflow, void **frames,
                                int count);

/* Runs `main` on a large stack, and exits with its status. */
_Noreturn void acc_start(acc_main *main, int argc, char **argv, acc_crash_reporter *);

/* Gives that stack back, once it has been left by a jump. */
void acc_release_stack(void);

#endif
