/* What launchers settle at the launch itself: a kernel's shape from its trip counts, and the bytes
 * that a Fortran array covers. Every kernel is right under any shape; these only make it fast. */
#include "acc_abi.h"

#define bool _Bool
#define ACC_INLINE static __inline__ __attribute__((unused))

ACC_INLINE acc_slot acc_min(acc_slot a, acc_slot b) { return a < b ? a : b; }
ACC_INLINE acc_slot acc_max(acc_slot a, acc_slot b) { return a < b ? b : a; }
ACC_INLINE acc_slot acc_abs(acc_slot a) { return a < 0 ? -a : a; }
ACC_INLINE acc_slot acc_parts(acc_slot whole, acc_slot part) { return (whole + part - 1) / part; }
ACC_INLINE acc_slot acc_power(acc_slot least, acc_slot most) {
  acc_slot power = 1;
  while (power < least && power < most) power *= 2;
  return power;
}

enum { ACC_ONE_GANG, ACC_PER_GANG, ACC_PER_WORKER, ACC_PER_LANE }; /* who takes an iteration */
enum { ACC_UNKNOWN = -1, ACC_BLOCK = 256, ACC_WAVES = 4, ACC_MOST_THREADS = 1024 };

typedef struct {
  acc_slot gangs[3], workers, lanes; /* as the user asked; 0 where it is left open */
  int run_by, dimensions;            /* of the gang loops */
  acc_slot trips;                    /* of the gang loop */
  acc_slot inner;                    /* of the loop that the lanes share, if that is another */
  int has_workers, has_lanes;
  int rows;          /* workers run as teams: 1 within a warp, 2 of any width */
  int outer_coalesced, inner_coalesced; /* neighbouring iterations touch neighbouring elements */
  int reduces, heavy, streams;          /* an iteration has a loop of its own; it reads arrays */
  acc_slot bytes[3]; /* of private arrays, for each gang, worker and thread */
} acc_request;

ACC_INLINE acc_slot acc_cut(const acc_place *place, const char *clause, acc_slot asked, acc_slot given) {
  if (asked && asked != given)
    acc_rt_say(place, "schedule", "note", 0,
               "`%s` is %lld here, not %lld: that is the nearest that a gang of this kernel can have.",
               clause, given, asked);
  return given;
}

/* As many gangs as are worth having, if each has a result to combine or arrays of its own. */
ACC_INLINE acc_slot acc_most_gangs(const acc_limits *limits, const acc_request *r, const acc_shape *s) {
  acc_slot threads = s->workers * s->lanes;
  acc_slot resident = limits->units * acc_min(acc_max(limits->threads / threads, 1), 32);
  acc_slot bytes = r->bytes[0] + r->bytes[1] * s->workers + r->bytes[2] * threads;
  if (limits->threads == 1) return limits->units * (r->heavy && !bytes ? 8 : 1);
  if (bytes) return acc_max(acc_min(resident, (1LL << 29) / bytes), 1);
  /* A gang that hands in a result waits for all its stores, and keeps its place meanwhile. */
  if (r->reduces && r->streams && !r->heavy) return resident;
  return r->reduces || r->run_by == ACC_PER_WORKER ? resident * ACC_WAVES : 0x7FFFFFFF;
}

/* The lanes that share the inner loop of each worker. */
ACC_INLINE acc_slot acc_row_width(const acc_limits *limits, const acc_request *r) {
  acc_slot inner = r->inner < 0 ? 256 : r->inner, room = (acc_slot)limits->units * limits->threads;
  acc_slot lanes = r->outer_coalesced ? 1 : acc_power(inner / 8, 32);
  acc_slot most = r->outer_coalesced && !r->inner_coalesced && r->trips >= 512 ? 16 : ACC_MOST_THREADS;
  if (r->inner < 0 && r->inner_coalesced) room *= 8; /* rows of unequal length balance in small parts */
  while (r->trips >= 0 && r->trips * lanes < room && lanes < most && lanes * 2 <= inner) lanes *= 2;
  return lanes;
}

ACC_INLINE acc_shape acc_team_shape(acc_region *region, const acc_place *place, const acc_request *r) {
  const acc_limits *limits = acc_rt_limits(region);
  acc_shape s = {{1, 1, 1}, 1, 1, 0};
  acc_slot each = 1, gangs;
  if (limits->threads > 1 && (r->has_lanes || r->has_workers)) {
    acc_slot open = r->run_by == ACC_PER_LANE ? 128 : r->inner < 0 ? 128 : acc_max(acc_power(r->inner, r->run_by ? 128 : 1024), 32);
    if (r->rows) open = r->workers > 1 ? 32 : r->run_by == ACC_PER_WORKER ? acc_row_width(limits, r) : 32;
    acc_slot lanes = !r->has_lanes ? 1 : r->lanes > 0 ? acc_min(r->lanes, ACC_MOST_THREADS) : r->workers > 1 ? 32 : open;
    acc_slot workers = r->workers > 0 ? r->workers : !r->has_workers || lanes > 32 ? 1 : ACC_BLOCK / acc_power(lanes, 32);
    if (r->rows && workers > 1) {
      lanes = lanes > 32 && r->rows == 2 ? acc_parts(lanes, 32) * 32 : acc_power(lanes, 32);
      if (lanes > 32) workers = acc_min(workers, 15);
    }
    s.lanes = r->has_lanes ? acc_cut(place, "vector_length", r->lanes, lanes) : 1;
    s.workers = acc_cut(place, "num_workers", r->workers, acc_min(workers, ACC_MOST_THREADS / lanes));
    each = r->run_by == ACC_PER_LANE ? s.workers * s.lanes : r->run_by == ACC_PER_WORKER ? s.workers : 1;
  }
  gangs = r->trips < 0 ? limits->units * acc_parts(limits->threads, s.workers * s.lanes) * 2 : acc_parts(r->trips, each);
  if (r->run_by != ACC_ONE_GANG) s.gangs[r->dimensions - 1] = acc_max(acc_min(gangs, acc_most_gangs(limits, r, &s)), 1);
  if (r->dimensions > 1) s.gangs[r->dimensions - 1] = acc_min(s.gangs[r->dimensions - 1], 65535);
  if (r->gangs[0] > 0)
    for (int d = 0; d < 3; d++) s.gangs[d] = acc_max(r->gangs[d], 1);
  return s;
}

/* No more than `most` gangs, which all have about the same number of `parts` to do. */
ACC_INLINE acc_slot acc_evenly(acc_slot parts, acc_slot most) {
  return parts <= 1 || most <= 1 ? 1 : acc_parts(parts, acc_parts(parts, most));
}

/* One loop on x, one on y, and the rest on z. `tile` is set to 1 by 1 if there is too little work. */
ACC_INLINE acc_shape acc_grid_shape(acc_region *region, const acc_place *place, const acc_request *r,
                                    acc_slot x, acc_slot y, acc_slot z, acc_slot tile[2]) {
  const acc_limits *limits = acc_rt_limits(region);
  acc_slot room = (acc_slot)limits->units * limits->threads, most;
  acc_shape s = {{1, 1, 1}, 1, 1, 0};
  if (x < 0) x = room;
  if (y < 0) y = 64;
  if (z < 0) z = 1;
  if (x < 32 * tile[0] || y < tile[1] || x * y * z < tile[0] * tile[1] * room / (r->heavy ? 8 : 2)) tile[0] = tile[1] = 1;
  x = tile[0] > 1 ? acc_parts(x, 32 * tile[0]) * 32 : x, y = acc_parts(y, tile[1]);
  acc_slot block = x * y * z < room / 4 && r->heavy ? 64 : z > 1 ? ACC_BLOCK / 2 : ACC_BLOCK;
  acc_slot lanes = r->heavy && y >= 8 ? 32 : block;
  while (lanes > 32 && y > 1 && acc_parts(x, lanes) * lanes - x > x / 8) lanes /= 2;
  s.lanes = acc_cut(place, "vector_length", r->lanes, r->lanes > 0 ? acc_min(r->lanes, ACC_MOST_THREADS) : acc_power(x, lanes));
  acc_slot workers = r->workers > 0 ? r->workers : r->lanes > 0 ? 1 : acc_power(y, block / s.lanes);
  s.workers = acc_cut(place, "tile", r->workers, acc_min(workers, ACC_MOST_THREADS / s.lanes));
  most = acc_most_gangs(limits, r, &s);
  /* Starting a block costs more than one short iteration for each of its threads. So those go on
   * along their row, and work out only once what depends on the row alone. */
  int brief = tile[0] * tile[1] == 1 && !r->heavy && !r->reduces;
  if (brief) most = acc_min(most, 16 * room / (s.lanes * s.workers));
  acc_slot across = brief ? most / acc_max(acc_parts(y, s.workers) * z, 1) : most;
  s.gangs[0] = acc_evenly(acc_parts(x, s.lanes), across), most /= s.gangs[0];
  s.gangs[1] = acc_evenly(acc_parts(y, s.workers), acc_min(most, 65535)), most /= s.gangs[1];
  s.gangs[2] = acc_evenly(z, acc_min(most, 65535));
  return s;
}

ACC_INLINE acc_slot acc_private_arrays(acc_region *region, const acc_shape *s, int owner, acc_slot bytes) {
  acc_slot owners = s->gangs[0] * s->gangs[1] * s->gangs[2] * (owner > 0 ? s->workers : 1) * (owner > 1 ? s->lanes : 1);
  return (acc_slot)acc_rt_scratch(region, "private arrays", 0, owners * bytes);
}

/* A view's slots (see ir/program.py) as the bytes that it covers, counted from its first element.
 * It gives whether its elements are all of those bytes, in order. */
ACC_INLINE int acc_view_bytes(const acc_slot *slots, int rank, acc_slot size, acc_bytes *range) {
  int dense = 1;
  *range = (acc_bytes){0, size};
  for (const acc_slot *d = slots + 1; d < slots + 1 + 3 * rank; d += 3) {
    if (d[1] <= 0) return range->first = range->last = 0;
    dense &= d[1] == 1 || d[2] == range->last;
    *(d[2] > 0 ? &range->last : &range->first) += (d[1] - 1) * d[2];
  }
  return dense;
}

/* A hash of a view's lower bounds and strides. The factor is any large odd number. */
ACC_INLINE unsigned long long acc_view_layout(const acc_slot *slots, int rank) {
  unsigned long long hash = 0, factor = 0x9E3779B97F4A7C15u;
  for (const acc_slot *d = slots + 1; d < slots + 1 + 3 * rank; d += 3)
    hash = ((hash + d[0]) * factor + d[2]) * factor;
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
    const acc_slot *given = slots + 1 + 3 * d;
    if (slots[0] && given[1] > 1 && size && given[2] % size)
      acc_rt_say(place, "unsupported", "error", name,
                 "The elements of `%s` are not a whole number of elements apart. Copy it to an array of its own.", name);
    view[1 + d] = given[0], view[1 + rank + d] = acc_max(given[1], 0), view[1 + 2 * rank + d] = size ? given[2] / size : 0;
  }
}

/* Of a scalar that a kernel only reads; 0 if the host's value is the one to use. */
ACC_INLINE acc_slot acc_device_copy(acc_region *region, void *host, acc_slot bytes) {
  void *found = host ? acc_rt_find(region, host, bytes) : 0;
  return found == host ? 0 : (acc_slot)found;
}

ACC_INLINE acc_slot acc_mean_trips(acc_region *region, acc_slot array, acc_slot size, acc_slot rows) {
  acc_slot bytes = acc_rt_block_size(region, (void *)array);
  return bytes ? bytes / size / acc_max(rows, 1) : ACC_UNKNOWN;
}
