/* What the process that hosts a program calls. An executable needs none of it. */
#ifndef ACC_RUNNER_H
#define ACC_RUNNER_H
#ifdef __cplusplus
extern "C" {
#endif

/* Does the slow part of starting `device` (ACC_GPU, ...) before there is a program. It reports
 * nothing: if the device cannot start, the program is told why when it first needs it. */
void acc_rt_warm(int device);
/* Opens the trace that ACC_KERNEL_TRACE names and starts its clock, if nothing has done so yet. */
void acc_rt_start(void);
/* From now until acc_rt_finish, the trace has where the calling thread's time goes. `main` is the
 * program's. */
void acc_rt_profile(const void *main);
/* Waits for queued work and completes the trace. `exit` calls it too, and twice does no harm. */
void acc_rt_finish(void);
/* For a dying process: adds the kernels that have ended to the trace, and waits for no others.
 * It calls the driver, so a signal handler sets an alarm first. */
void acc_rt_salvage(void);

/* A process that runs one program after another calls these five from its first thread. */

/* Before any other call: notes the state that `acc_rt_renew` returns to. */
void acc_rt_remember(void);
/* After `acc_rt_warm`, before each program: whether it is to have a heap of its own, without which
 * there is no renewal. Gives whether it has one. */
int acc_rt_isolate(int wanted);
/* Whether this code is of something that stays as it is when the runtime is renewed. */
int acc_rt_outlasts(const void *code);
/* Whether the caller is inside the runtime, as a kernel on the CPU is. */
int acc_rt_is_busy(void);
/* Once the program has been unloaded: makes the runtime as it was at first, but for a GPU's
 * context. After a 0, something of the program remains, and the process is of no further use. */
int acc_rt_renew(void);

/* The address in this process of another's device memory: `handle` is a CUDA IPC handle, 64 bytes.
 */
void *acc_rt_open_shared(const void *handle);

#ifdef __cplusplus
}
#endif
#endif
