/* What the wrappers of MPI's routines do, which toolchain/mpi_wrappers.py writes.
 *
 * Each buffer is shown to the runtime's checks (checks/handovers.cpp). One in a device's memory, as
 * from `host_data`, is also *staged* if this MPI cannot read such memory: MPI gets a copy in the
 * host's, and what it has received goes back when the call or its request ends (core/staging.cpp).
 *
 * Every argument is one word: a number or a handle of Open MPI's, or in Fortran its address. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "acc_watch.h"

#define ACC_WEAK __attribute__((weak))
#define ACC_SHARED static __attribute__((noinline))
ACC_WEAK int PMPI_Type_size(long, int *), PMPI_Type_get_extent(long, long *, long *);
ACC_WEAK int PMPI_Type_get_true_extent(long, long *, long *), PMPI_Unpack();
ACC_WEAK int PMPI_Comm_rank(long, int *), PMPI_Comm_size(long, int *);
ACC_WEAK int PMPI_Comm_test_inter(long, int *), PMPI_Comm_remote_size(long, int *);
ACC_WEAK long PMPI_Type_f2c(int), PMPI_Comm_f2c(int), PMPI_Request_f2c(int);
ACC_WEAK int MPIX_Query_cuda_support(void);
extern ACC_WEAK int mpi_fortran_in_place_;

enum { ACC_MPI_IN_PLACE = 1, ACC_MPI_ANY_SOURCE = -1, ACC_MPI_ROOT = -4 }; /* Open MPI's values */
enum { ACC_MPI_ONE, ACC_MPI_EACH }; /* a buffer's `parts`; any other value is their displacements */

typedef struct {
  int fortran;
  const char *routine;
  const void *caller;
  long communicator; /* as C has it */
  acc_staged *staged;
} acc_mpi_call;

/* ---- Arguments ---- */

static int acc_mpi_integer(const acc_mpi_call *call, long word) {
  return call->fortran ? *(int *)word : word;
}

ACC_SHARED void acc_mpi_use_communicator(acc_mpi_call *call, long word) {
  call->communicator = call->fortran ? PMPI_Comm_f2c(*(int *)word) : word;
}

static int acc_mpi_in_place(const acc_mpi_call *call, long buffer) {
  return buffer == (call->fortran ? (long)&mpi_fortran_in_place_ : ACC_MPI_IN_PLACE);
}

/* Nothing is sent to MPI_PROC_NULL, or received from it. */
static int acc_mpi_is_rank(const acc_mpi_call *call, long rank) {
  return acc_mpi_integer(call, rank) >= ACC_MPI_ANY_SOURCE;
}

ACC_SHARED int acc_mpi_is_root(const acc_mpi_call *call, long root) {
  int has_two_groups = 0, rank = ACC_MPI_ROOT;
  PMPI_Comm_test_inter(call->communicator, &has_two_groups);
  if (!has_two_groups) PMPI_Comm_rank(call->communicator, &rank);
  return rank == acc_mpi_integer(call, root);
}

/* The ranks that a collective call has a part for. */
static int acc_mpi_partners(const acc_mpi_call *call) {
  int has_two_groups = 0, size = 0;
  PMPI_Comm_test_inter(call->communicator, &has_two_groups);
  (has_two_groups ? PMPI_Comm_remote_size : PMPI_Comm_size)(call->communicator, &size);
  return size;
}

/* ---- Buffers ---- */

/* A type has `size` bytes of data, among the `width` bytes from `offset` on, and repeats every
 * `stride` bytes. */
typedef struct {
  long handle, offset, width, stride;
  int size;
} acc_mpi_type;

static acc_mpi_type acc_mpi_type_of(const acc_mpi_call *call, long word) {
  acc_mpi_type type = {call->fortran ? PMPI_Type_f2c(*(int *)word) : word};
  long lower_bound;
  PMPI_Type_size(type.handle, &type.size);
  PMPI_Type_get_extent(type.handle, &lower_bound, &type.stride);
  PMPI_Type_get_true_extent(type.handle, &type.offset, &type.width);
  return type;
}

/* `count` elements, of which the first is `skipped` elements from a buffer's address. */
typedef struct {
  long count, skipped;
} acc_mpi_part;

static acc_mpi_part acc_mpi_part_of(const acc_mpi_call *call, long counts, long parts, int rank) {
  if (parts > ACC_MPI_EACH) return (acc_mpi_part){((int *)counts)[rank], ((int *)parts)[rank]};
  long count = acc_mpi_integer(call, counts);
  return (acc_mpi_part){count, count * rank};
}

/* conda's Open MPI is built for CUDA, and has that turned off. The switch is in a library that the
 * program does not link itself. */
static int acc_mpi_reads_devices(void) {
  if (!MPIX_Query_cuda_support || !MPIX_Query_cuda_support()) return 0;
  const _Bool *is_on = dlsym(RTLD_DEFAULT, "opal_cuda_support");
  return !is_on || *is_on;
}

/* The copy runs from the buffer's lowest byte to its highest. Gaps in it must not go back: in the
 * column of a matrix, they are elements that a kernel or another request may be changing. So MPI
 * unpacks ones into a mask, which then shows the bytes that it may receive. */
static long acc_mpi_stage(acc_mpi_call *call, long buffer, int flags, long counts, long type_word,
                          long parts) {
  int ranks = parts == ACC_MPI_ONE ? 1 : acc_mpi_partners(call);
  long first = LONG_MAX, end = LONG_MIN, data = 0;
  acc_mpi_type type = acc_mpi_type_of(call, type_word);
  for (int rank = 0; rank < ranks; rank++) {
    acc_mpi_part part = acc_mpi_part_of(call, counts, parts, rank);
    if (part.count <= 0) continue;
    long outermost[] = {part.skipped, part.skipped + part.count - 1};
    for (int side = 0; side < 2; side++) {
      long start = outermost[side] * type.stride + type.offset;
      if (start < first) first = start;
      if (start + type.width > end) end = start + type.width;
    }
    data += part.count * type.size;
  }
  if (data == 0) return buffer;

  char *mask = NULL;
  if ((flags & ACC_SITE_WRITES) && data != end - first) {
    char *ones = memset(malloc(data), 1, data);
    mask = calloc(end - first, 1);
    for (int rank = 0; rank < ranks; rank++) {
      acc_mpi_part part = acc_mpi_part_of(call, counts, parts, rank);
      int position = 0;
      PMPI_Unpack(ones, (int)(part.count * type.size), &position,
                  mask - first + part.skipped * type.stride, (int)part.count, type.handle,
                  call->communicator);
    }
    free(ones);
  }
  char *copy = acc_rt_stage(&call->staged, (char *)buffer + first, end - first, flags, mask,
                            call->routine, call->caller);
  free(mask);
  return (long)copy - first;
}

/* Returns the address that MPI is to get. The checks see only a buffer of one part with no gaps. */
ACC_SHARED long acc_mpi_buffer(acc_mpi_call *call, long buffer, int flags, long counts,
                               long type_word, long parts, int has_request) {
  if (acc_mpi_in_place(call, buffer)) return buffer;
  if (parts <= ACC_MPI_EACH && acc_mpi_integer(call, counts) <= 0) return buffer;
  if (parts == ACC_MPI_ONE) {
    acc_mpi_type type = acc_mpi_type_of(call, type_word);
    int is_dense = type.offset == 0 && type.stride == type.size && type.width == type.size;
    long bytes = is_dense ? (long)type.size * acc_mpi_integer(call, counts) : 0;
    acc_rt_lend_buffer((void *)buffer, bytes, flags, has_request, call->routine, call->caller);
  }
  if (!acc_rt_is_device_memory((void *)buffer) || acc_mpi_reads_devices()) return buffer;
  return acc_mpi_stage(call, buffer, flags, counts, type_word, parts);
}

ACC_SHARED void acc_mpi_need_host_memory(const acc_mpi_call *call, long buffer) {
  if (acc_rt_is_device_memory((void *)buffer) && !acc_mpi_reads_devices())
    acc_rt_cannot_stage(call->routine, call->caller, 0);
}

/* ---- Requests ---- */

/* One of an array, as C has it. */
static long acc_mpi_request(const acc_mpi_call *call, long requests, int index) {
  return call->fortran ? PMPI_Request_f2c(((int *)requests)[index]) : ((long *)requests)[index];
}

/* `request` is null for a call that blocks. */
ACC_SHARED void acc_mpi_done(const acc_mpi_call *call, long request) {
  if (!call->staged) return;
  if (request) acc_rt_keep_staged(acc_mpi_request(call, request, 0), call->staged);
  else acc_rt_unstage(call->staged);
}

typedef struct {
  long request;
  acc_staged *staged;
} acc_mpi_awaited;

/* Takes the requests' copies before the wait, since after it another thread may be given the same
 * handles. Null if there are none. */
ACC_SHARED acc_mpi_awaited *acc_mpi_await(const acc_mpi_call *call, int count, long requests) {
  acc_rt_buffers_awaited();
  if (count <= 0 || !acc_rt_keeps_staged()) return NULL;
  acc_mpi_awaited *awaited = malloc(count * sizeof *awaited);
  for (int at = 0; at < count; at++) {
    awaited[at].request = acc_mpi_request(call, requests, at);
    awaited[at].staged = acc_rt_take_staged(awaited[at].request);
  }
  return awaited;
}

/* MPI has made null each request that has ended. */
ACC_SHARED void acc_mpi_end(const acc_mpi_call *call, int count, long requests,
                            acc_mpi_awaited *awaited) {
  for (int at = 0; awaited && at < count; at++) {
    if (!awaited[at].staged) continue;
    if (acc_mpi_request(call, requests, at) != awaited[at].request)
      acc_rt_unstage(awaited[at].staged);
    else acc_rt_keep_staged(awaited[at].request, awaited[at].staged);
  }
  free(awaited);
}

/* Nothing would tell when a freed request has ended. */
ACC_SHARED void acc_mpi_forget(const acc_mpi_call *call, long request) {
  acc_rt_buffers_awaited();
  if (acc_rt_take_staged(acc_mpi_request(call, request, 0)))
    acc_rt_cannot_stage(call->routine, call->caller, 1);
}
