/* What launchers settle at the launch itself: a kernel's shape from its trip counts, and the bytes
 * that a Fortran array covers. Every kernel is right under any shape; these only make it fast.
 *
 * A shape is gangs (CUDA's blocks) of workers (a block's y) of lanes (its x). There are two ways to
 * choose one: acc_grid_shape for a kernel that is one nest with a Grid (schedule/plan.py), and
 * acc_team_shape for any other. Take a matrix of 10,000 rows of 100 elements, with its rows on
 * `gang worker` and each row's sum on `vector`. acc_row_width starts at 16 lanes, for about 8
 * elements each, and doubles that to 32, since 160,000 threads would not fill an H100. A gang then
 * has 256 / 32 = 8 workers, and 10,000 / 8 = 1,250 gangs are launched. */
#include "acc_abi.h"

#define bool _Bool
#define ACC_INLINE static __inline__ __attribute__((unused))
/* These would be most of a launcher's compilation, so they are compiled once, into the runtime. */
#ifndef ACC_IN_RUNTIME
#define ACC_IN_RUNTIME extern __inline__ __attribute__((gnu_inline))
#endif

ACC_INLINE acc_slot acc_min(acc_slot a, acc_slot b) { return a < b ? a : b; }
ACC_INLINE acc_slot acc_max(acc_slot a, acc_slot b) { return a < b ? b : a; }
ACC_INLINE acc_slot acc_abs(acc_slot a) { return a < 0 ? -a : a; }
ACC_INLINE acc_slot acc_parts(acc_slot whole, acc_slot part) { return (whole + part - 1) / part; }
/* The first power of two that reaches `least` or `most`. */
ACC_INLINE acc_slot acc_power(acc_slot least, acc_slot most) {
  acc_slot power = 1;
  while (power < least && power < most) power *= 2;
  return power;
}

enum { ACC_ONE_GANG, ACC_PER_GANG, ACC_PER_WORKER, ACC_PER_LANE }; /* who takes an iteration */
enum { ACC_NO_ROWS, ACC_WARP_ROWS, ACC_WIDE_ROWS }; /* the most lanes of a worker that is a team */
enum { ACC_UNKNOWN = -1 };                          /* a count that the launcher cannot work out */

enum { /* CUDA's limits. */
       ACC_WARP = 32,
       ACC_MOST_THREADS = 1024, /* in a block */
       ACC_MOST_RESIDENT = 32,  /* blocks on one multiprocessor */
       ACC_MOST_GANGS_X = 0x7FFFFFFF,
       ACC_MOST_GANGS_YZ = 65535,
       ACC_MOST_WIDE_WORKERS =
           15 /* each needs one of a block's 16 barriers, and the gang has one */
};

enum { /* Our choices. They affect only speed, so change them with the benchmarks at hand. */
       ACC_LANES = 128,       /* with nothing better to go by: the customary `vector_length` */
       ACC_BLOCK = 256,       /* threads: few enough that several blocks share a multiprocessor */
       ACC_SMALL_BLOCK = 64,  /* so that a few long iterations still reach every multiprocessor */
       ACC_WAVES = 4,         /* times the resident gangs: few results, yet no long idle tail */
       ACC_UNKNOWN_WAVES = 2, /* for work of unknown or uneven length, with spare gangs */
       ACC_BRIEF_WAVES = 8,   /* for short iterations, which cost less than starting a block */
       ACC_BALANCE = 8,       /* parts for each thread, so that those of unequal length even out */
       ACC_PRIVATE_BYTES = 1
           << 29,               /* of all private arrays, which leaves memory for the user's data */
       ACC_TRIPS_PER_LANE = 8,  /* of an inner loop, to pay for combining the lanes' results */
       ACC_STRIDED_LANES = 16,  /* on a strided inner loop, so that a warp has neighbouring rows */
       ACC_MANY_ROWS = 512,     /* with fewer, so few lanes would leave most of the GPU idle */
       ACC_GUESSED_INNER = 256, /* unknown trips are taken as enough for a block of lanes, */
       ACC_GUESSED_Y = 64,      /* or for any block's workers */
       ACC_SQUARE_ROWS = 8,     /* a block of this many warps lets neighbouring rows share loads */
       ACC_LONG_TRIPS = 24,     /* in a lane: so many pay for a gang of their own */
       ACC_TILED_LANES = 64,    /* a block of tiles is narrow, so that its rows share their edges */
       ACC_IDLE_SHARE = 4,      /* at most one lane in so many may idle at the end of a row */
       ACC_TILE_SHARE = 2,      /* tiles must leave work for one in so many of the GPU's threads; */
       ACC_HEAVY_TILE_SHARE = 8, /* for fewer, if an inner loop reuses the tile's loads */
       ACC_TALLY_USES = 2,       /* of each element of a row's copy, to pay for handing it in */
       ACC_REFILLS = 16,         /* iterations of a refilled lane, so that its last idles little */
       ACC_SPARSE_SHARE = 4      /* work for under one thread in so many calls for small blocks */
};

/* What a launcher knows of a kernel. emit/launchers/regions.py fills it in. */
typedef struct {
  acc_slot gangs[3], workers, lanes;    /* as the user asked; 0 where it is left open */
  int run_by, dimensions;               /* of the gang loops */
  acc_slot trips;                       /* of the gang loop */
  acc_slot inner;                       /* of the loop that the lanes share, if that is another */
  int has_workers, has_lanes;           /* some loop is shared out at that level */
  int rows;                             /* ACC_NO_ROWS, unless a worker's lanes run as a team */
  int outer_coalesced, inner_coalesced; /* neighbouring iterations touch neighbouring elements */
  int conventional;                     /* `-O1` asks for the customary shape */
  int transposes;                       /* an access runs along y, and so across the lanes */
  int refills;                          /* idle lanes take new iterations */
  acc_slot tally_row;                   /* the length of a table's row that each gang keeps, or 0 */
  int scratchpad;                       /* the bytes of shared memory that each thread needs */
  int inner_bytes;                      /* of the results that the lanes combine after that loop */
  int reduces, heavy, streams; /* an iteration adds to a result; has its own loop; reads arrays */
  acc_slot bytes[3];           /* of private arrays, for each gang, worker and thread */
} acc_request;

/* Returns `given`, with a note if the user asked for something else. */
ACC_INLINE acc_slot acc_granted(const acc_place *place, const char *clause, acc_slot asked,
                                acc_slot given) {
  if (asked && asked != given)
    acc_rt_say(
        place, "schedule", "note", 0,
        "`%s` is %lld here, not %lld: that is the nearest that a gang of this kernel can have.",
        clause, given, asked);
  return given;
}

/* As many gangs as are worth having, if each has a result to combine or arrays of its own. */
ACC_INLINE acc_slot acc_most_gangs(const acc_limits *limits, const acc_request *r,
                                   const acc_shape *s) {
  acc_slot threads = s->workers * s->lanes;
  acc_slot resident =
      limits->units * acc_min(acc_max(limits->threads / threads, 1), ACC_MOST_RESIDENT);
  acc_slot bytes = r->bytes[0] + r->bytes[1] * s->workers + r->bytes[2] * threads;
  if (limits->threads == 1)
    return limits->units * (r->heavy && !bytes ? ACC_BALANCE : 1); /* a CPU */
  if (bytes) return acc_max(acc_min(resident, ACC_PRIVATE_BYTES / bytes), 1);
  /* A gang that hands in a result waits for all its stores, and keeps its place meanwhile. */
  if (r->reduces && r->streams && !r->heavy) return resident;
  if (r->reduces && r->streams && r->run_by == ACC_PER_LANE) return resident * ACC_UNKNOWN_WAVES;
  int has_short_rows = r->run_by == ACC_PER_WORKER && r->inner < ACC_LONG_TRIPS * s->lanes;
  return r->reduces || has_short_rows ? resident * ACC_WAVES : ACC_MOST_GANGS_X;
}

/* The lanes that share the inner loop of each worker: few, unless more are needed to fill the GPU.
 */
ACC_INLINE acc_slot acc_row_width(const acc_limits *limits, const acc_request *r) {
  acc_slot inner = r->inner < 0 ? ACC_GUESSED_INNER : r->inner;
  acc_slot wanted = (acc_slot)limits->units * limits->threads;
  acc_slot each = acc_max(ACC_TRIPS_PER_LANE, r->inner_bytes); /* more results, more trips */
  acc_slot lanes = r->outer_coalesced ? 1 : acc_power(inner / each, ACC_WARP);
  int strided = r->outer_coalesced && !r->inner_coalesced && r->trips >= ACC_MANY_ROWS;
  acc_slot most = strided ? ACC_STRIDED_LANES : ACC_MOST_THREADS;
  if (r->inner < 0 && r->inner_coalesced) wanted *= ACC_UNKNOWN_WAVES; /* rows may be uneven */
  while (r->trips >= 0 && r->trips * lanes < wanted && lanes < most && lanes * 2 <= inner)
    lanes *= 2;
  /* Long rows are cut finer, so that the last gangs do not leave most of the GPU idle. */
  while (r->inner_coalesced && r->trips >= 0 && r->trips * lanes < wanted * ACC_BALANCE &&
         lanes < ACC_BLOCK && r->inner >= lanes * 2 * ACC_LONG_TRIPS)
    lanes *= 2;
  return lanes;
}

/* The lanes of each worker, before the number of workers has its say. */
ACC_INLINE acc_slot acc_team_lanes(const acc_limits *limits, const acc_request *r) {
  if (!r->has_lanes) return 1;
  if (r->lanes > 0) return acc_min(r->lanes, ACC_MOST_THREADS);
  if (r->workers > 1) return ACC_WARP;
  if (r->rows) return r->run_by == ACC_PER_WORKER ? acc_row_width(limits, r) : ACC_WARP;
  if (r->run_by == ACC_PER_LANE || r->inner < 0) return ACC_LANES;
  /* A lone gang is all the parallelism that there is, so it may be as large as a block can be. */
  acc_slot most = r->run_by == ACC_ONE_GANG ? ACC_MOST_THREADS : ACC_LANES;
  /* So may a few, if their loops are long. */
  acc_slot wanted = (acc_slot)limits->units * limits->threads / ACC_SPARSE_SHARE;
  while (!r->conventional && !r->gangs[0] && r->trips > 0 && r->trips * most < wanted &&
         most < ACC_MOST_THREADS && r->inner >= most * 2 * ACC_LONG_TRIPS)
    most *= 2;
  return acc_max(acc_power(r->inner, most), ACC_WARP);
}

/* The shape of a kernel with no grid: first one gang, and then as many as the gang loop needs. */
ACC_IN_RUNTIME acc_shape acc_team_shape(acc_region *region, const acc_place *place,
                                        const acc_request *r) {
  const acc_limits *limits = acc_rt_limits(region);
  acc_shape s = {{1, 1, 1}, 1, 1, 0};
  acc_slot each = 1; /* the iterations of the gang loop that a gang runs at once */
  if (limits->threads > 1 && (r->has_lanes || r->has_workers)) {
    acc_slot lanes = acc_team_lanes(limits, r);
    acc_slot workers =
        r->has_workers && lanes <= ACC_WARP ? ACC_BLOCK / acc_power(lanes, ACC_WARP) : 1;
    if (r->workers > 0) workers = r->workers;
    /* A worker's lanes can wait for each other only if they divide a warp or are whole warps. */
    if (r->rows && workers > 1) {
      int wide = lanes > ACC_WARP && r->rows == ACC_WIDE_ROWS;
      lanes = wide ? acc_parts(lanes, ACC_WARP) * ACC_WARP : acc_power(lanes, ACC_WARP);
      if (wide) workers = acc_min(workers, ACC_MOST_WIDE_WORKERS);
    }
    if (r->has_lanes) s.lanes = acc_granted(place, "vector_length", r->lanes, lanes);
    s.workers =
        acc_granted(place, "num_workers", r->workers, acc_min(workers, ACC_MOST_THREADS / lanes));
    if (r->run_by == ACC_PER_WORKER) each = s.workers;
    if (r->run_by == ACC_PER_LANE) each = s.workers * s.lanes;
  }
  acc_slot resident = limits->units * acc_parts(limits->threads, s.workers * s.lanes);
  acc_slot needed = r->trips < 0 ? resident * ACC_UNKNOWN_WAVES : acc_parts(r->trips, each);
  if (r->dimensions > 1) needed = acc_min(needed, ACC_MOST_GANGS_YZ);
  if (r->run_by != ACC_ONE_GANG)
    s.gangs[r->dimensions - 1] = acc_max(acc_min(needed, acc_most_gangs(limits, r, &s)), 1);
  if (r->gangs[0] > 0)
    for (int d = 0; d < 3; d++) s.gangs[d] = acc_max(r->gangs[d], 1);
  return s;
}

/* No more than `most` gangs, which all have about the same number of `parts` to do. */
ACC_INLINE acc_slot acc_evenly(acc_slot parts, acc_slot most) {
  return parts <= 1 || most <= 1 ? 1 : acc_parts(parts, acc_parts(parts, most));
}

/* The shape of a nest with one loop on x, one on y, and the rest on z, given their trips.
 * `tile` has a thread's iterations of each, and is set to ones if there is too little work. */
ACC_IN_RUNTIME acc_shape acc_grid_shape(acc_region *region, const acc_place *place,
                                        const acc_request *r, acc_slot x, acc_slot y, acc_slot z,
                                        acc_slot tile[3]) {
  const acc_limits *limits = acc_rt_limits(region);
  acc_slot capacity = (acc_slot)limits->units * limits->threads; /* the threads that run at once */
  acc_shape s = {{1, 1, 1}, 1, 1, 0};
  if (x < 0) x = capacity;
  if (y < 0) y = ACC_GUESSED_Y;
  if (z < 0) z = 1;

  /* The tile. After this, x, y and z count threads: a warp takes tile[0] runs of 32 iterations. */
  acc_slot rows = tile[1] * tile[2];
  acc_slot enough = tile[0] * rows * capacity / (r->heavy ? ACC_HEAVY_TILE_SHARE : ACC_TILE_SHARE);
  /* The kernel of a tall tile has many registers, so that fewer threads fill the GPU. */
  if (tile[0] == 1 && rows > 2) enough = capacity / ACC_TILE_SHARE;
  if (x < ACC_WARP * tile[0] || y < tile[1] || z < tile[2] || x * y * z < enough)
    tile[0] = tile[1] = tile[2] = 1;
  if (tile[0] > 1) x = acc_parts(x, ACC_WARP * tile[0]) * ACC_WARP;
  y = acc_parts(y, tile[1]), z = acc_parts(z, tile[2]);

  /* The block. It is as wide as the rows allow, and its other threads take further rows. */
  acc_slot block = z > 1 && tile[2] == 1 ? ACC_BLOCK / 2 : ACC_BLOCK;
  /* Smaller blocks fill a multiprocessor better where threads need many registers or bytes.
   * A scratchpad has room for no more (SCRATCHPAD_THREADS in schedule/plan.py). */
  if (r->scratchpad || (r->heavy && !r->reduces && !r->refills && y == 1)) block = ACC_BLOCK / 2;
  if (r->heavy && x * y * z < capacity / ACC_SPARSE_SHARE) block = ACC_SMALL_BLOCK;
  acc_slot lanes = r->heavy && y >= ACC_SQUARE_ROWS ? ACC_WARP : block;
  if ((tile[2] > 1 || (tile[1] > 2 && z == 1)) && y >= block / ACC_TILED_LANES)
    lanes = acc_min(lanes, ACC_TILED_LANES);
  while (lanes > ACC_WARP && y > 1 && acc_parts(x, lanes) * lanes - x > x / ACC_IDLE_SHARE)
    lanes /= 2;
  acc_slot fixed = r->tally_row && r->lanes <= 0 ? ACC_BLOCK : r->lanes; /* of a block of one row */
  lanes = fixed > 0 ? acc_min(fixed, ACC_MOST_THREADS) : acc_power(x, lanes);
  acc_slot workers = fixed > 0 ? 1 : acc_power(y, block / lanes);
  if (fixed <= 0 && x > 0 && x < ACC_WARP && y > 1) /* short rows lie end to end in the warps */
    lanes = x,
    workers = acc_evenly(y, (block < ACC_LANES || r->scratchpad ? block : ACC_BLOCK) / x);
  if (r->workers > 0) workers = r->workers;
  s.lanes = acc_granted(place, "vector_length", r->lanes, lanes);
  s.workers = acc_granted(place, "tile", r->workers, acc_min(workers, ACC_MOST_THREADS / lanes));
  s.shared_bytes = acc_parts(s.lanes * s.workers, ACC_WARP) * ACC_WARP * r->scratchpad;

  /* The gangs. Starting a block costs more than one short iteration for each of its threads. So
   * those go on along their row, and work out only once what depends on the row alone. Loops of
   * uneven length even out over a thread's iterations. But where each lane has a row of an array to
   * itself, the blocks that share its lines must run at the same time, and so start in order. */
  acc_slot most = acc_most_gangs(limits, r, &s);
  int brief = tile[0] * tile[1] * tile[2] == 1 && !r->heavy && !r->reduces;
  if (brief || r->heavy || (tile[1] > 2 && z == 1 && !r->transposes))
    most = acc_min(most, ACC_BRIEF_WAVES * capacity / (s.lanes * s.workers));
  if (r->refills) most = acc_min(most, acc_max(capacity / 2, x / ACC_REFILLS) / s.lanes);
  y = acc_parts(y, s.workers);
  if (r->tally_row) /* a gang stays in its row, and has enough to do there */
    most = y * acc_max(acc_min(most / y, x * tile[0] / (ACC_TALLY_USES * r->tally_row)), 1);
  acc_slot across = brief || r->tally_row ? most / acc_max(y * z, 1) : most;
  across = acc_min(across, ACC_MOST_GANGS_X / (s.lanes * tile[0])); /* kernels count in 32 bits */
  s.gangs[0] = acc_evenly(acc_parts(x, s.lanes), across);
  s.gangs[1] = acc_evenly(y, acc_min(most / s.gangs[0], ACC_MOST_GANGS_YZ));
  s.gangs[2] = acc_evenly(z, acc_min(most / s.gangs[0] / s.gangs[1], ACC_MOST_GANGS_YZ));
  return s;
}

/* Device memory with `bytes` for each gang, worker or thread, as `owner` is 0, 1 or 2. */
ACC_INLINE acc_slot acc_private_arrays(acc_region *region, const acc_shape *s, int owner,
                                       acc_slot bytes) {
  acc_slot owners = s->gangs[0] * s->gangs[1] * s->gangs[2] * (owner > 0 ? s->workers : 1) *
                    (owner > 1 ? s->lanes : 1);
  if (owner > 1 && acc_rt_limits(region)->threads > 1)
    owners = acc_parts(owners, ACC_WARP) * ACC_WARP; /* a warp's arrays may be interleaved */
  return (acc_slot)acc_rt_scratch(region, "private arrays", 0, owners * bytes);
}

/* The elements of a table that each gang is to have a copy of: all, or none. */
ACC_INLINE acc_slot acc_tally_length(acc_region *region, const acc_slot *table, acc_slot size,
                                     acc_slot room) {
  acc_slot length = acc_rt_unshared_bytes(region, table) / size;
  return length <= room ? length : 0;
}

/* The elements of one row, where each of `rows` is updated so many `times` that a copy pays. */
ACC_INLINE acc_slot acc_tally_row(acc_region *region, const acc_slot *table, acc_slot size,
                                  acc_slot room, acc_slot rows, acc_slot times) {
  acc_slot length = acc_rt_unshared_bytes(region, table) / size;
  if (rows < 1 || rows > ACC_MOST_GANGS_YZ || length % rows) return 0;
  return length / rows <= acc_min(room, times / ACC_TALLY_USES) ? length / rows : 0;
}

ACC_INLINE acc_slot acc_tally_bytes(acc_slot length, acc_slot size) {
  return acc_parts(length * size, 8) * 8;
}

/* In a view's slots, one of these for each dimension follows the address. See ir/slots.py. */
typedef struct {
  acc_slot lower, extent, stride;
} acc_dimension;
ACC_INLINE const acc_dimension *acc_dimensions(const acc_slot *slots) {
  return (const void *)(slots + 1);
}

/* A view's slots as the bytes that it covers, counted from its first element.
 * It gives whether its elements are all of those bytes, in order. */
ACC_INLINE int acc_view_bytes(const acc_slot *slots, int rank, acc_slot size, acc_bytes *range) {
  int dense = 1;
  *range = (acc_bytes){0, size};
  for (const acc_dimension *d = acc_dimensions(slots); rank-- > 0; d++) {
    if (d->extent <= 0) return range->first = range->last = 0;
    dense &= d->extent == 1 || d->stride == range->last;
    *(d->stride > 0 ? &range->last : &range->first) += (d->extent - 1) * d->stride;
  }
  return dense;
}

/* A hash of a view's lower bounds and strides. The factor is any large odd number. */
ACC_INLINE unsigned long long acc_view_layout(const acc_slot *slots, int rank) {
  unsigned long long hash = 0, factor = 0x9E3779B97F4A7C15u;
  for (const acc_dimension *d = acc_dimensions(slots); rank-- > 0; d++)
    hash = ((hash + d->lower) * factor + d->stride) * factor;
  return hash;
}

/* The bytes of the elements from `first` to `last`, inclusive. No array has 2^48 of them, and an
 * estimate is cut there so that nothing overflows. */
ACC_INLINE acc_bytes acc_elements(acc_slot first, acc_slot last, acc_slot size) {
  acc_slot most = (1LL << 48) / acc_max(size, 1);
  if (first > last) return (acc_bytes){1, 0};
  return (acc_bytes){acc_max(first, -most) * size, (acc_min(last, most) + 1) * size};
}

/* The same as an acc::View, less its address. */
ACC_INLINE void acc_view(const acc_place *place, const char *name, const acc_slot *slots, int rank,
                         acc_slot size, acc_slot *view) {
  for (int d = 0; d < rank; d++) {
    const acc_dimension *given = acc_dimensions(slots) + d;
    if (slots[0] && given->extent > 1 && size && given->stride % size)
      acc_rt_say(place, "unsupported", "error", name,
                 "The elements of `%s` are not a whole number of elements apart. Copy it to an "
                 "array of its own.",
                 name);
    view[1 + d] = given->lower, view[1 + rank + d] = acc_max(given->extent, 0),
             view[1 + 2 * rank + d] = size ? given->stride / size : 0;
  }
}

/* Whether a kernel may reach an array's elements with acc::near. */
ACC_INLINE int acc_is_small(acc_region *region, const acc_slot *array, acc_slot size) {
  acc_slot bytes = acc_rt_farthest_byte(region, array);
  return bytes >= 0 && bytes / size < 1 << 30;
}

/* Of a scalar that a kernel only reads; 0 if the host's value is the one to use. */
ACC_INLINE acc_slot acc_device_copy(acc_region *region, void *host, acc_slot bytes) {
  void *found = host ? acc_rt_find(region, host, bytes) : 0;
  return found == host ? 0 : (acc_slot)found;
}

ACC_INLINE acc_slot acc_mean_trips(acc_region *region, acc_slot array, acc_slot size,
                                   acc_slot rows) {
  acc_slot bytes = acc_rt_block_size(region, (void *)array);
  return bytes ? bytes / size / acc_max(rows, 1) : ACC_UNKNOWN;
}
