/* What launchers tell the runtime about a kernel that is checked as it runs, and what the runtime
 * shares with the checked version of that kernel. emit/instrument/__init__.py says how it all
 * works. */
#ifndef ACC_WATCH_H
#define ACC_WATCH_H
#include "acc_abi.h"
#ifdef __cplusplus
extern "C" {
#endif

enum { ACC_WATCH_LOOPS = 8, ACC_WATCH_SUBSCRIPTS = 7 };

/* The loops around an access, outermost first. Bit d of a mask is about loop d. */
typedef struct {
  unsigned char depth, parallel, gang;
  unsigned short loops[ACC_WATCH_LOOPS]; /* in acc_watched.loops */
} acc_nest;

typedef struct {
  const char *name; /* of its variable; empty if the user wrote no loop */
  int line;         /* of the directive that makes it parallel, or its own */
  int number;       /* among the loops of its region */
} acc_watched_loop;

enum {
  ACC_SITE_READS = 1,
  ACC_SITE_WRITES = 2,
  ACC_SITE_ATOMIC = 4,
  ACC_SITE_NUMBER = 8, /* no struct or pointer, which may rightly be copied while it has no value */
  ACC_SITE_MAPPED = 16,      /* it is never to private memory */
  ACC_SITE_PRIVATE = 32,     /* it is to private memory that a gang's lanes may race for */
  ACC_SITE_DOUBTED = 64,     /* analysis has not cleared it of races */
  ACC_SITE_RECORD = 128,     /* a struct with no pointer in it, whose two copies should be equal */
  ACC_SITE_CARRIED = 256,    /* a scalar that each iteration has a copy of, if it writes it first */
  ACC_SITE_DESCRIPTOR = 512, /* of a Fortran component. It starts with an address */
};

/* One access in the source. */
typedef struct {
  const char *file;
  int line, flags;
  const char *variable;
  const char *element; /* with a `#` for each subscript: "a[#].x" */
  const char *use;     /* the acc_use within whose block it must stay, or null */
  /* Writes with the same nonzero `value` agree, if they differ only in loops after `varies`. */
  int value, varies;
  int number; /* among the accesses that analysis lists for its region, or -1 */
  int floor;  /* of private memory: each iteration of this many loops has a copy of its own */
} acc_site;

typedef struct {
  const char *region;  /* the symbol of its site */
  acc_kernel *checked; /* null if there is none */
  const acc_site *sites;
  const acc_nest *nests;
  const acc_watched_loop *loops;
  int site_count, nest_count;
  int granule;        /* the size of the smallest element that may be raced for */
  int gangs_run_free; /* nothing orders the gang loops of one launch: a `parallel` region */
  /* Names of acc_uses, each list up to a null. "*" is any memory that a pointer in memory reaches.
   */
  const char *const *doubtful; /* only the run can clear them of races */
  const char *const *aliases;  /* in pairs: the same, if the two overlap */
  const char *const *unseen;   /* written by code that is not instrumented */
  const char *const *scalars;  /* a kernel may keep them in registers, where no site sees them */
  const char *const *sizes;    /* the integers whose values go with a finding of aliases */
  int launched;                /* these are the runtime's, and start at 0 */
  long long overlapped;        /* the most bytes that a pair of aliases has been found to share */
} acc_watched;

/* A `doubt`: a guard has failed, so that the loops run in order and nothing can race. */
enum { ACC_IN_ORDER = -1 };

/* acc_rt_launch, of the checked version where that is due. `doubt` is false if a guard has cleared
 * this launch. `sizes` has the values of the `sizes` in the acc_watched. */
void acc_rt_launch_watched(acc_region *, acc_kernel *, const acc_shape *, void *arguments,
                           long long bytes, acc_watched *, int doubt, const long long *sizes);
/* The region is about to follow the pointer that lies at this device address; `certain`, or likely.
 * `use` has its name. */
void acc_rt_check_attached(acc_region *, const acc_use *use, const char *variable,
                           const void *pointer, int certain);
/* Under `--check`: the region reads this scalar, by its value on the host. With `or_device_copy`,
 * it reads the device's copy if there is one. */
void acc_rt_check_scalar(acc_region *, const acc_use *, const void *host, int or_device_copy);
/* An access to the host's memory, made for `caller` by a library. */
void acc_rt_host_access(const void *start, long long bytes, int site_flags, const void *caller);
/* The same for a string that is read up to its end, or for at most `most` bytes. */
void acc_rt_host_string(const char *string, long long most, const void *caller);
#ifndef __CUDACC__ /* NVRTC has no variable arguments */
/* The same for the strings among the arguments of a `printf`. */
void acc_rt_host_printed(const char *format, __builtin_va_list arguments, const void *caller);
#endif
/* The same for a buffer of MPI's, which is told without `--check` too. A nonblocking call uses it
 * `until_awaited`, that is until acc_rt_buffers_awaited. */
void acc_rt_lend_buffer(const void *start, long long bytes, int site_flags, int until_awaited,
                        const char *routine, const void *caller);
void acc_rt_buffers_awaited(void);

/* Host copies of device buffers, for acc_mpi.h. acc_rt_stage adds one to a list, and returns it.
 * acc_rt_unstage ends a list: of each that ACC_SITE_WRITES, the bytes that had a 1 in `mask` go
 * back to the device, or without a mask all of them. Until then a list may be kept by request. */
typedef struct acc_staged acc_staged;
int acc_rt_is_device_memory(const void *);
char *acc_rt_stage(acc_staged **list, char *device, long long bytes, int site_flags,
                   const char *mask, const char *routine, const void *caller);
void acc_rt_unstage(acc_staged *list);
void acc_rt_keep_staged(long request, acc_staged *list);
int acc_rt_keeps_staged(void);
acc_staged *acc_rt_take_staged(long request);
/* Stops a program on a GPU. MPI can read the memory of `cpu`, where it may go on. */
void acc_rt_cannot_stage(const char *routine, const void *caller, int on_any_device);

#ifdef __cplusplus
}

namespace acc::watch {

// Which access, in which iteration. From the lowest bit: `site * nest_count + nest + 1`, in
// `tag_bits`; then for each loop five bits of length and the value's bits, for as long as they fit.
using Token = unsigned long long;

// For one element: its last writer, a reader, and the reader that is furthest from that one.
struct Cell {
  Token writer, readers[2];
};

// Private memory, and any whose extent is unknown, is in no area: its cells are found by hashing.
struct HashedCell {
  Token key;  // from the address and the gang
  Cell cell;
};
constexpr int HASHED_CELL_BITS = 18;

// For one byte, under `--check`. The bits above these say who wrote it last.
enum State : unsigned char {
  UNSET,  // the device's copy has never had a value
  SAME,   // or nothing is known
  DEVICE_NEWER,
  HOST_NEWER,
  GARBAGE,  // copied to the host, and perhaps UNSET: the bytes tell
  // In the rest both copies are out of date, since the newer one was overwritten or dropped.
  HOST_LOST,
  DEVICE_LOST,
  RESET,  // as DEVICE_LOST, by an `update device` that can only have been meant to start afresh
};
constexpr int STATE_BITS = 3, STATE_MASK = 7;

inline State kind_of(unsigned char byte) { return State(byte & STATE_MASK); }
inline bool is_lost(unsigned char byte) { return kind_of(byte) >= HOST_LOST; }
inline bool is_stale_on_device(unsigned char byte) {
  return kind_of(byte) == HOST_NEWER || (is_lost(byte) && kind_of(byte) != RESET);
}

// Some device memory that the kernel may rightly use. Either table may be null.
struct Area {
  char *first, *last;
  Cell *cells;
  unsigned char *states;
  unsigned unordered;    // a bit for each writer whose queue this launch has not waited for
  unsigned char writer;  // this launch's number among them
  // The same for reads by queued launches. For each byte, the number of the last; or null.
  unsigned char *readers;
  unsigned unordered_readers;
  unsigned char reader;
};

enum Fault { RACE, STRAY, READS_UNSET, READS_STALE, UNORDERED, OVERTAKES_READ, FAULTS };

struct Finding {
  unsigned found;
  int detail;  // what `clash` gives; whether a stray access is harmless; the byte's state or reader
  char *address;
  Token own, other;
  long long subscripts[ACC_WATCH_SUBSCRIPTS];
};

struct SiteState {
  int flags, value, varies, floor;
  int area;  // that it must stay within, or -1
  Finding findings[FAULTS];
};

enum Gap { LARGE_ITERATION = 1, TABLE_FULL = 2 };

// What acc_launch.checker points to, in device memory.
struct Launch {
  const Area *areas;  // by address
  const acc_nest *nests;
  SiteState *sites;
  HashedCell *hashed_cells;  // or null
  char *nowhere;             // what a stray access gets instead
  int area_count, nest_count, tag_bits, granule_bits;
  bool gangs_run_free;
  bool has_readers;  // some site only reads
  bool bounded;      // every access that is ACC_SITE_MAPPED must be in an area
  unsigned gaps;     // what could not be checked
  unsigned strayed;
};
constexpr int NOWHERE_BYTES = 4096;

struct Iteration {
  int site, nest, known = 0;  // `known` of the nest's loops have their values here
  long long values[ACC_WATCH_LOOPS];

  static unsigned tag_of(const Launch &launch, Token token) {
    return (token & ((Token(1) << launch.tag_bits) - 1)) - 1;
  }
  static int site_of(const Launch &launch, Token token) {
    return tag_of(launch, token) / launch.nest_count;
  }

  Iteration(const Launch &launch, Token token)
      : site(site_of(launch, token)), nest(tag_of(launch, token) % launch.nest_count) {
    for (token >>= launch.tag_bits; int length = token & 31; token >>= 4 + length) {
      Token top = Token(1) << (length - 1), folded = (top | (token >> 5 & (top - 1))) - 1;
      values[known++] = (folded >> 1) ^ -(folded & 1);
    }
  }
};

constexpr int BETWEEN_GANG_LOOPS = -1;

// 0 if the two are ordered. Else the parallel loop in which they differ, counted from 1.
inline int clash(const Launch &launch, const Iteration &a, const Iteration &b) {
  const acc_nest &x = launch.nests[a.nest], &y = launch.nests[b.nest];
  int depth = 0;
  for (; depth < a.known && depth < b.known && x.loops[depth] == y.loops[depth]; depth++)
    if (a.values[depth] != b.values[depth]) {
      if (x.parallel >> depth & 1) return depth + 1;
      break;
    }
  if (!launch.gangs_run_free || (x.gang & ((1 << depth) - 1))) return 0;
  int first = 0, second = 0;
  while (first < a.known && !(x.gang >> first & 1)) first++;
  while (second < b.known && !(y.gang >> second & 1)) second++;
  bool differ = first < a.known && second < b.known && a.values[first] != b.values[second];
  return differ ? BETWEEN_GANG_LOOPS : 0;
}

// Whether new memory's filling may still be all that is in these bytes.
inline bool is_poison(const char *start, int bytes) {
  for (int at = 0; at < bytes; at++) {
    unsigned char byte = start[at];
    if (byte != 0xAD && byte != 0xDE && byte != 0xFA && byte != 0x7F) return false;
  }
  return true;
}

}  // namespace acc::watch
#endif
#endif
