/* `--verify`: the host runs a compute region again, in sequence, on the inputs that the device had.
 *
 *     acc_rt_verify(r, numbers, 0, n);      then the kernels, then
 *     acc_rt_verify_keep(r, ...);      for each private variable that the host's run will change
 *     if (acc_rt_verify_on_host(r)) return 0;      acc_rt_end compares, and restores the host's
 * memory
 */
#ifndef ACC_VERIFY_H
#define ACC_VERIFY_H
#include "acc_abi.h"
#ifdef __cplusplus
extern "C" {
#endif

/* One number in each element of a variable. A list ends with a null `name`. */
typedef struct {
  const char *name; /* of a variable, or of the member that points to the elements */
  int stride, offset, size;
  char kind;          /* 'f', 'i' or 'u' */
  const char *member; /* ".x", or empty */
} acc_number;

/* `follows_pointers`: the region reaches memory through pointers that are in memory. */
void acc_rt_verify(acc_region *, const acc_number *, int follows_pointers, double iterations);
void acc_rt_verify_keep(acc_region *, void *host, long long bytes);
int acc_rt_verify_on_host(acc_region *);

#ifdef __cplusplus
}
#endif
#endif
