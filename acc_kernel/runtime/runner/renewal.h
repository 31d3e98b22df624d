/* Lets one process run program after program, with nothing of one reaching the next. */
#pragma once

/* Before each program is loaded. Gives whether the process can be renewed after it, which it can
 * only if that is `wanted`. */
int acc_isolate_program(int wanted);

/* When its exit handlers have run. Gives whether it can be unloaded with no output lost. */
int acc_detach_program(void);

/* After such a program has been unloaded. Gives whether the process is now as it was before it,
 * with its standard output and error at these paths. */
int acc_renew_process(const char *output, const char *errors);
