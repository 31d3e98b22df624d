// The device primitives in CUDA. A gang is a block, a worker a row of it, and a lane a thread.
#define ACC_KERNEL(name, ...) extern "C" __global__ void name(const name##_args args, ##__VA_ARGS__)
#define ACC_BOUNDED_KERNEL(name, threads, blocks, ...)          \
  extern "C" __global__ void __launch_bounds__(threads, blocks) \
      name(const name##_args args, ##__VA_ARGS__)
#define ACC_INLINE __forceinline__
#define ACC_SHARED __shared__
#define ACC_TABLE __device__ const
#define ACC_GLOBAL __device__
#define ACC_MATH(name) ::name
#define ACC_GANG acc::Team::gang()

namespace acc {

using ::free;
using ::malloc;
using ::memcpy;
using ::printf;

template <class T> ACC_INLINE T opaque(T value) {
  if constexpr (sizeof value == 8) asm("" : "+l"(value));
  else asm("" : "+r"(value));
  return value;
}

// The threads that run the same statements: a gang's, or a worker's.
struct Team {
  int rank, size;
  bool whole;

  static ACC_INLINE Team gang() {
    return {int(threadIdx.y * blockDim.x + threadIdx.x), int(blockDim.x * blockDim.y), true};
  }
  ACC_INLINE Team worker() const { return {int(threadIdx.x), int(blockDim.x), blockDim.y == 1}; }
  ACC_INLINE int worker_id() const { return threadIdx.y; }
  ACC_INLINE int workers() const { return blockDim.y; }
  ACC_INLINE Long gang_id(int d) const {
    return d == 0 ? blockIdx.x : d == 1 ? blockIdx.y : blockIdx.z;
  }
  ACC_INLINE Long gangs(int d) const { return d == 0 ? gridDim.x : d == 1 ? gridDim.y : gridDim.z; }

  // Where there are several workers, each has whole warps, or a power of two of lanes within one.
  ACC_INLINE int thread() const { return gang().rank; }
  ACC_INLINE int width() const { return min(size - (rank & ~31), 32); }
  ACC_INLINE unsigned mask() const { return ~0u >> (32 - width()) << ((thread() - rank) & 31); }

  // Does some work among the team's lanes of this warp. A mask that varies costs more than a
  // shuffle itself. So where all the warp's workers have come here together, they do it under one
  // mask.
  template <class Work> ACC_INLINE void in_step(Work work) const {
#ifndef ACC_RECURSION
    if (!whole && __activemask() == ~0u) return work(~0u);
#endif
    work(mask());
  }

  ACC_INLINE void sync() const {
#ifdef ACC_RECURSION     // after such a call, ptxas lets a warp reach a block's barrier in parts
    __syncwarp(mask());  // and drops this too, unless the mask is only known at run time
#endif
    if (whole) __barrier_sync(0);  // unlike __syncthreads, it lets a warp arrive in parts
#ifdef ACC_WIDE_WORKERS  // named barriers lower the occupancy of whatever kernel can reach them
    else if (size > 32)
      asm volatile("barrier.sync %0, %1;" ::"r"(threadIdx.y + 1), "r"(size) : "memory");
#endif
    else in_step([](unsigned mask) { __syncwarp(mask); });
  }
  ACC_INLINE bool in_one_warp() const { return size <= 32; }
};

// Neighbouring threads take neighbouring iterations.
ACC_INLINE Range split(Long trips, Long gang, Long gangs, int rank, int size) {
  return {gang * size + rank, trips, gangs * size};
}

// A thread's place in a grid of tiles. With several columns, rows of the block are whole warps.
// The launcher keeps all these under 2^31.
ACC_INLINE unsigned first_column(int columns) {
  unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  return thread + (thread & ~31) * (columns - 1);
}
ACC_INLINE unsigned first_adjacent_column(int columns) { return first_column(1) * columns; }
ACC_INLINE unsigned all_columns(int columns) { return gridDim.x * blockDim.x * columns; }
ACC_INLINE unsigned first_row(int rows) { return (blockIdx.y * blockDim.y + threadIdx.y) * rows; }
ACC_INLINE unsigned all_rows(int rows) { return gridDim.y * blockDim.y * rows; }

// A `step` further on, but no further than `end`, so that a count of 32 bits cannot wrap round.
template <class T> ACC_INLINE T next(T at, unsigned step, T end) {
  return end - at > step ? at + step : end;
}

// Hands a warp's idle lanes their next iterations. The warps take runs of 32 in turn, and the lanes
// always vote together, so that each gets the same iterations on every run.
struct Dealer {
  Team gang;
  Long trips, dealt = 0;
  int least_busy = 0;

  ACC_INLINE int count(bool vote) const { return __popc(__ballot_sync(gang.mask(), vote)); }

  // The trip of the warp's `number`th iteration. It may be past the end.
  ACC_INLINE Long trip(Long number) const {
    Long warps = (gang.size + 31) / 32;
    return ((number >> 5) * gridDim.x + blockIdx.x) * warps * 32 + (gang.rank & ~31) +
           (number & 31);
  }

  ACC_INLINE Long deal(bool is_idle) {
    unsigned idle = __ballot_sync(gang.mask(), is_idle);
    Long mine = trip(dealt + __popc(idle & ((1u << (gang.rank & 31)) - 1)));
    dealt += __popc(idle);
    least_busy = trip(dealt) < trips ? gang.width() * 3 / 4 : 0;
    return mine;
  }

  // Whether dealing can wait: under a quarter of the lanes are idle, or there is nothing to deal.
  ACC_INLINE bool is_busy(bool is_running) const { return count(is_running) > least_busy; }
};

// The first element of a thread's array, where the arrays of 32 threads lie element by element.
template <class T> ACC_INLINE T *spread(Team team, char *memory, Long bytes) {
  Long block = (Long(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  Long thread = block * (blockDim.x * blockDim.y) + team.thread();
  return (T *)(memory + (thread & ~31LL) * bytes) + (thread & 31);
}

template <class T> struct Words {
  unsigned at[(sizeof(T) + 3) / 4];
};

// The `value` of the thread that is at `source` in this warp.
template <class T> ACC_INLINE T shuffle(unsigned mask, const T &value, int source) {
  if constexpr (is_real<T> || is_same<T, int> || is_same<T, Long> || is_same<T, bool>) {
    return __shfl_sync(mask, value, source);
  } else {
    Words<T> words = {};
    memcpy(&words, &value, sizeof(T));
    for (unsigned &word : words.at) word = __shfl_sync(mask, word, source);
    T result;
    memcpy(&result, &words, sizeof(T));
    return result;
  }
}

// The shared memory whose size the launcher has chosen.
ACC_INLINE char *launch_memory() {
  extern __shared__ __align__(16) char bytes[];
  return bytes;
}

// As `spread` gives it, in shared memory. The array starts `offset` into a thread's `bytes`.
template <class T> ACC_INLINE T *scratchpad(Team team, int offset, int bytes) {
  return (T *)(launch_memory() + (team.thread() & ~31) * bytes + 32 * offset) +
         (team.thread() & 31);
}

// One cell for each warp of the block; it gives the team's first.
template <class T> ACC_INLINE T *warp_cells(Team team) {
  __shared__ T cells[32];
  return cells + (team.thread() - team.rank) / 32;
}

template <class T> ACC_INLINE void broadcast(Team team, T &value) {
  if (team.in_one_warp()) {
    team.in_step(
        [&](unsigned mask) { value = shuffle(mask, value, (team.thread() - team.rank) & 31); });
    return;
  }
  if constexpr (sizeof(T) > 32) {
    for (unsigned at = 0; at < sizeof(T); at++) broadcast(team, ((char *)&value)[at]);
  } else {
    T *cell = warp_cells<T>(team);
    if (team.rank == 0) *cell = value;
    team.sync();
    value = *cell;
    team.sync();
  }
}

// Combines the team's values in a fixed order, for every thread or only for the first.
template <bool everyone = true, class Op, class T>
ACC_INLINE void reduce(Team team, Op op, T &value) {
  int lane = team.thread() & 31, width = team.width(), first = (team.thread() - team.rank) & 31;
  team.in_step([&](unsigned mask) {
#pragma unroll 1
    for (int distance = 1; distance < width; distance *= 2) {
      T other = shuffle(mask, value, lane + distance);
      if (lane - first + distance < width) acc_combine(op, value, other);
    }
    if (everyone && team.in_one_warp()) value = shuffle(mask, value, first);
  });
  if (team.in_one_warp()) return;
  T *cells = warp_cells<T>(team);
  if (lane == 0) cells[team.rank / 32] = value;
  team.sync();
  if (everyone || team.rank == 0) {
    value = cells[0];
#pragma unroll 1
    for (int warp = 1; warp * 32 < team.size; warp++) acc_combine(op, value, cells[warp]);
  }
  team.sync();
}

// For a whole gang. It is a barrier too.
ACC_INLINE bool any(Team, bool mine) {
  __syncwarp(Team::gang().mask());
  return __syncthreads_or(mine);
}

ACC_INLINE void fence() { __threadfence(); }

ACC_INLINE unsigned long long now() {
  unsigned long long time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

ACC_INLINE void start(const acc_launch &launch) {
  if (launch.stamps && !(blockIdx.x | blockIdx.y | blockIdx.z | threadIdx.x | threadIdx.y))
    launch.stamps[0] = now();
}

// After the gang's last barrier.
ACC_INLINE void stop(const acc_launch &launch) {
  if (launch.stamps && !(threadIdx.x | threadIdx.y)) atomicMax(launch.stamps + 1, now());
}

__device__ char *failure;
ACC_INLINE void may_fail(const acc_launch &launch) { failure = launch.failure; }

ACC_INLINE void fail(const char *message) {
  static __device__ unsigned failed;
  if (atomicExch(&failed, 1)) {
    for (;;) __nanosleep(1000);  // until the first one's trap
  }
  for (int at = 0; at < 255 && (failure[at] = message[at]); at++) {
  }
  __threadfence_system();
  __trap();
}

// ---- Atomics. The hardware has none for a thread's own memory, which needs none. ----

template <class T> ACC_INLINE bool is_own(T *place) { return __isLocal(place); }

template <class Word> ACC_INLINE Word load_word(Word *place) { return *(volatile Word *)place; }

template <class Word> ACC_INLINE bool swap_word(Word *place, Word &seen, Word wanted) {
  Word expected = seen;
  if constexpr (sizeof(Word) >= 4) {
    seen = atomicCAS(place, expected, wanted);
    return seen == expected;
  } else {
    unsigned *whole = (unsigned *)(Long(place) & ~3LL), shift = (Long(place) & 3) * 8;
    unsigned rest = load_word(whole) & ~(unsigned(Word(~0u)) << shift);
    unsigned before = atomicCAS(whole, rest | expected << shift, rest | wanted << shift);
    seen = before >> shift;
    return before == (rest | expected << shift);
  }
}

// The hardware's own operation, on 4 or 8 bytes. It gives the old content.
template <class Op, class T> ACC_INLINE T fetch(Op, T *place, T value) {
  using Word = typename Unsigned<sizeof(T)>::type;
  if constexpr (is_same<Op, Max>) return atomicMax(place, value);
  else if constexpr (is_same<Op, Min>) return atomicMin(place, value);
  else if constexpr (is_real<T>) return atomicAdd(place, value);
  else if constexpr (is_same<Op, Sum>) return atomicAdd((Word *)place, Word(value));
  else if constexpr (is_same<Op, BitAnd>) return atomicAnd((Word *)place, Word(value));
  else if constexpr (is_same<Op, BitOr>) return atomicOr((Word *)place, Word(value));
  else return atomicXor((Word *)place, Word(value));
}
// The hardware takes a subnormal float for zero. Beside an addend of 2^-101 or more, a subnormal is
// less than half of the last digit, and the sum cannot be one. Smaller addends go the slow way.
ACC_INLINE float fetch(Sum, float *place, float value) {
  if (!(::fabsf(value) < 0x1p-101f)) return atomicAdd(place, value);
  unsigned seen = load_word((unsigned *)place), sum;
  do sum = __float_as_uint(__uint_as_float(seen) + value);
  while (sum != seen && !swap_word((unsigned *)place, seen, sum));
  return __uint_as_float(seen);
}
template <class Op, class T> constexpr bool can_fetch =
    sizeof(T) >= 4 && !__is_class(T) && (is_real<T> ? is_same<Op, Sum> : true);

ACC_INLINE int count_ones(unsigned long long bits) { return __popcll(bits); }
ACC_INLINE int leading_zeros(unsigned long long bits) { return __clzll(bits); }

}  // namespace acc
