/* What generated launchers call. It is plain C and includes nothing, so that they compile fast.
 *
 * A launcher opens a region, applies its clauses, launches its kernels and ends it:
 *
 *     acc_region *r = acc_rt_begin(&place, condition, ACC_SYNC);
 *     acc_rt_data(r, &copyin_a, slots + 0);
 *     acc_rt_use(r, &use_a, host_a, &reach_a, &args.a);
 *     acc_rt_map(r);
 *     acc_rt_launch(r, &kernel, &shape, &args, sizeof args);
 *     acc_rt_end();
 *
 * Open regions form a stack for each host thread. A fault stops the program with a diagnostic, so
 * nothing here returns an error. Every pointer to a description is to static storage.
 */
#ifndef ACC_ABI_H
#define ACC_ABI_H
#ifdef __cplusplus
extern "C" {
#endif

typedef long long acc_slot;
typedef struct acc_region acc_region;

enum { ACC_NOVAL = -1, ACC_SYNC = -2, ACC_DEFAULT = -3 }; /* queues, as in openacc.h */
enum { ACC_ALL_QUEUES = -100, ACC_THIS_DEVICE = -100 };

/* openacc.h's acc_device_t has these values. */
enum {
  ACC_TYPE_NONE,
  ACC_TYPE_DEFAULT,
  ACC_TYPE_HOST,
  ACC_TYPE_NOT_HOST,
  ACC_TYPE_NVIDIA,
  ACC_TYPE_RADEON,
  ACC_TYPE_MULTICORE,
  ACC_TYPE_CURRENT
};

enum { ACC_GPU, ACC_CPU, ACC_MULTICORE, ACC_SERIAL };
enum { ACC_CHECK_NONE, ACC_CHECK_DEFAULT, ACC_CHECK_ALL };

/* The launcher file hands this over from a constructor, before any other call. */
typedef struct {
  int device, managed, check, verify;
  /* The GPU's code, up to a null: cubins with some kernels each, or "./name" of one's file, which
   * lies beside the program's. */
  const char *const *images;
  void (*declare)(
      void); /* applies the `declare` directives of globals; called whenever a device starts */
} acc_program;
void acc_rt_program(const acc_program *);

typedef struct {
  const char *file;
  int line, last_line;
  const char *directive; /* "parallel", "enter data", ... */
  int fortran;
} acc_place;

/* With a false `condition`, or on the host device, the region is on the host: the calls below then
 * do nothing, and addresses translate to themselves. */
acc_region *acc_rt_begin(const acc_place *, int condition, int queue);
/* The same with OpenMP's `device(number)`. */
acc_region *acc_rt_begin_on(const acc_place *, int condition, int queue, int number);
int acc_rt_on_host(const acc_region *);
/* The program's own code is about to run inside the region, and its time is not the directive's. */
void acc_rt_leave_open(acc_region *);
/* Ends the innermost region: the exit half of its clauses, then the wait of a synchronous one. */
void acc_rt_end(void);
/* The region's queue, or the host if the region is synchronous, waits for `queue`. */
void acc_rt_wait(acc_region *, int device_number, int queue);
/* The host is about to run a block itself; acc_rt_end restores these private bytes. */
void acc_rt_preserve(acc_region *, void *host, long long bytes);

enum { ACC_INIT, ACC_SHUTDOWN, ACC_SET };
/* `init`, `shutdown`, `set`. Left out: ACC_TYPE_NONE, ACC_THIS_DEVICE, ACC_ALL_QUEUES. */
void acc_rt_control(const acc_place *, int what, int type, int number, int default_queue);

/* ---- Data ---- */

enum {
  ACC_COPY,
  ACC_COPYIN,
  ACC_COPYOUT,
  ACC_CREATE,
  ACC_NO_CREATE,
  ACC_PRESENT,
  ACC_DELETE,
  ACC_ATTACH,
  ACC_DETACH,
  ACC_UPDATE_HOST,
  ACC_UPDATE_DEVICE,
  ACC_USE_DEVICE
};
enum {
  ACC_DYNAMIC = 1, /* `enter data`, `exit data`: the dynamic count, at once, with no exit half */
  ACC_ZERO = 2,
  ACC_FINALIZE = 4,
  ACC_IF_PRESENT = 8,
  ACC_READ_ONLY = 16, /* never copied back */
  ACC_ALWAYS_IN = 32, /* copied to the device even if present */
  ACC_PERMANENT = 64, /* `declare` of a global: no exit half */
  ACC_IMPLICIT = 128,
  ACC_ONE_COUNT = 256, /* OpenMP: `exit data` would also end what a `data` region has mapped */
  ACC_ESTIMATED = 512, /* inferred, and perhaps larger than the array: see estimates.cpp */
  ACC_INFERRED = 1024, /* its bounds come from subscripts, and rest on what acc_rt_assume names */
  ACC_ALWAYS_OUT = 65536, /* copied back even if it stays present */
};

typedef struct {
  const char *name; /* the operand without its sections: "s->x" */
  int action, flags;
  int rank;          /* the number of sections */
  unsigned indirect; /* bit d: section d is reached through a pointer */
  int pointer_size;
} acc_item;

/* Lists one clause's operand for acc_rt_map; ir/slots.py gives the layout of its slots. A
 * section with gaps is mapped whole, and only its own elements move. A null address does nothing.
 * ACC_USE_DEVICE overwrites operand[0] at once. */
void acc_rt_data(acc_region *, const acc_item *, acc_slot *operand);

enum {
  ACC_READS = 1,
  ACC_WRITES = 2,
  ACC_MAP_IN = 4,      /* if it is absent, it is copied in for the region */
  ACC_MAP_OUT = 8,     /* and out at the end */
  ACC_REQUIRED = 16,   /* `default(present)` */
  ACC_RANGE = 32,      /* acc_reach.possible is known */
  ACC_UNBOUNDED = 64,  /* the array's own size is not known, so that range may run past its ends */
  ACC_TOLERATED = 128, /* `no_create`, or never dereferenced: if it is absent, it stays as it is */
  ACC_DENSE = 256,     /* every element of the range is touched; with ACC_WRITES, is written */
  ACC_ATOMIC = 512,    /* every write is atomic */
  ACC_READS_FIRST = 1024, /* some element is certain to be read before the region writes it */
  ACC_UNNAMED = 2048      /* no clause names it, written or implicit */
};

/* A variable that a compute region reaches through an address. */
typedef struct {
  const char *name;
  int flags;
  int line; /* of its first access */
  int element_size;
} acc_use;

/* From `first` up to, but without, `last`, counted from a variable's base. {0, 0} is unknown. */
typedef struct {
  acc_slot first, last;
} acc_bytes;

typedef struct {
  acc_bytes possible; /* covers whatever is touched: it may clear a program, and never stops one */
  acc_bytes read,
      written;  /* each is empty, or its first and last bytes are certain to be so used */
  acc_slot row; /* what one step of the first subscript spans: mapping takes whole rows */
  unsigned long long layout; /* of a view: equal for two whose subscripts mean the same */
} acc_reach;

/* Lists a variable for acc_rt_map, which stores the device address that stands for `base` (a
 * pointer's value, or an array's first element) in `*device`. That takes the block that a clause of
 * an open region mapped from this base, innermost first; else a block that overlaps the range,
 * holds `base`, or was mapped from it; else it maps the range, as the flags say. Without a range
 * that is the error `unknown-size`. Null, device and managed addresses stay as they are. */
void acc_rt_use(acc_region *, const acc_use *, acc_slot base, const acc_reach *, acc_slot *device);
/* The launcher has worked out ranges from the host's copy of these bytes. If the device has another
 * value, those ranges neither map data nor stop the program. */
void acc_rt_assume(acc_region *, acc_slot host, acc_slot bytes);
/* Applies all that is listed, as one: operands and variables that overlap share a block. */
void acc_rt_map(acc_region *);
/* After acc_rt_map: stops unless the block of the struct at `base` has some of this member. */
void acc_rt_member(acc_region *, acc_slot base, const char *name, acc_slot offset, acc_slot bytes);
/* The device address of these bytes, or null if they are absent. */
void *acc_rt_find(acc_region *, const void *host, long long bytes);
/* Whether the host's memory at this address is on the device. 0 for any other memory, or null. */
enum { ACC_MAPPED = 1, ACC_ABSENT };
int acc_rt_whereabouts(acc_region *, acc_slot address);
/* The size of the block around a device address, or 0: a hint for the launch shape. */
long long acc_rt_block_size(acc_region *, const void *device);
/* The bytes from the address that acc_rt_map has stored in `*device` to the end of its block. 0 if
 * another of the region's variables may lead to that block too. */
long long acc_rt_unshared_bytes(acc_region *, const acc_slot *device);
/* The distance from the address in a use's `device` to the farther end of its memory, or -1. */
long long acc_rt_farthest_byte(acc_region *, const acc_slot *device);
/* Where a kernel combines a reduction into a scalar: its device copy if it is present; else a cell
 * with the host's value, which is the host's again when the region completes. It is no transfer. */
void *acc_rt_result(acc_region *, const acc_use *, void *host, long long bytes);
/* Waits for the kernels, and gives the pointer at `host` the value that they have left in `cell`,
 * as the host's address for the same element. */
void acc_rt_return_pointer(acc_region *, const acc_use *, acc_slot host, acc_slot cell);
/* Device memory, aligned to 256, until the region completes. With `host`, it starts as a copy of
 * what is there now, which counts as a transfer of `name`. */
void *acc_rt_scratch(acc_region *, const char *name, const void *host, long long bytes);

/* ---- Kernels ---- */

/* The first member of every kernel's arguments. acc_rt_launch fills it in. */
typedef struct {
  /* GPU: the kernel stores %globaltimer in [0] when it starts, and raises [1] to it (atomicMax) as
   * each gang ends. Null if nothing is timed. */
  unsigned long long *stamps;
  unsigned
      *ticket;    /* zero; counts the gangs that have finished, and the last one zeroes it again */
  void *partials; /* acc_shape.partial_bytes for each gang, aligned to 256 */
  char *failure;  /* 256 bytes that the host can read after a trap: the message of `fail` */
  void *checker;  /* the state of an instrumented launch */
} acc_launch;

typedef struct {
  unsigned id[3], count[3];
} acc_gang;

typedef struct {
  const acc_place *place;
  const char *name; /* its symbol in an image; the report knows it by this name */
  void (*on_cpu)(const void *arguments, const acc_gang *); /* runs one gang */
  int needs_heap;                                          /* it calls malloc on the device */
  int allocates; /* the program's own code does, so the memory may outlast the kernel */
  void *state;   /* the runtime's; starts null */
} acc_kernel;

typedef struct {
  long long gangs[3];
  int workers, lanes; /* block.y and block.x; both are 1 on the CPU */
  long long partial_bytes;
  int shared_bytes; /* of each gang, besides those that the kernel declares */
} acc_shape;

typedef struct {
  int units;   /* multiprocessors, or CPU threads */
  int threads; /* that one unit can hold: 1 on the CPU */
} acc_limits;
const acc_limits *acc_rt_limits(acc_region *);

/* The bytes that a launch reads, or writes, through one variable; negative if that is not known.
 * `device` is as given to acc_rt_use, or null for other memory. */
typedef struct {
  const acc_slot *device;
  double bytes;
} acc_share;
enum { ACC_MAY_BE_MORE = 1, ACC_MAY_BE_LESS = 2, ACC_BYTES_UNKNOWN = 4 };
/* An estimate of one launch, for the report. schedule/work.py makes it. */
typedef struct {
  double single_operations, double_operations, atomics, bytes_requested;
  int doubts, share_count;
  const acc_share *shares;
} acc_work;
/* Describes the region's next launch, and must last until then. */
void acc_rt_expect(acc_region *, const acc_work *);

/* Queues the kernel. `arguments` is its first parameter, and is copied. On a GPU it may have up to
 * ACC_MOST_APART more, which are the last words of `arguments`, from the end. Workers, then lanes,
 * are halved until the kernel's registers allow the block, with a note. */
enum { ACC_MOST_APART = 32 };
void acc_rt_launch(acc_region *, acc_kernel *, const acc_shape *, void *arguments, long long bytes);
/* A diagnostic from a launcher, given once for each place and message. An "error" does not return.
 */
void acc_rt_say(const acc_place *, const char *code, const char *severity, const char *variable,
                const char *format, ...);

/* Called by CPU kernels. */
void acc_rt_fail(const char *message);

#ifdef __cplusplus
}
#endif
#endif
