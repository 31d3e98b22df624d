// What generated kernels are written against. CUDA and the CPU each supply the primitives.
//
// Outside a loop that is shared among lanes, every thread of a team runs the same statements on
// its own copy of the private scalars, and only the first changes memory.
#include "acc_abi.h"

namespace acc {

using Long = long long;
using Size = decltype(sizeof 0);
struct Range {
  Long first, end, step;
  Range from(Long origin) const { return {origin + first, origin + end, step}; }
};

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
struct Extended;  // `long double`, in acc_device_extended.h
template <class T> constexpr bool is_real = is_same<T, float> || is_same<T, double>;
template <class T> constexpr bool is_any_real = is_real<T> || is_same<T, Extended>;
template <int bytes> struct Unsigned {
  using type = unsigned long long;
};
template <> struct Unsigned<1> {
  using type = unsigned char;
};
template <> struct Unsigned<2> {
  using type = unsigned short;
};
template <> struct Unsigned<4> {
  using type = unsigned;
};

struct Sum {};
struct Product {};
struct Max {};
struct Min {};
struct BitAnd {};
struct BitOr {};
struct BitXor {};
struct All {};
struct Any {};
struct Same {};
struct Different {};

// Compound assignment, for a type that only converts to and from `Value`.
template <class Self, class Value> struct Assignable {
#define ACC_COMPOUND(op)                               \
  template <class T> Value operator op## = (T other) { \
    Self &self = static_cast<Self &>(*this);           \
    return self = Value(Value(self) op other);         \
  }
  ACC_COMPOUND(+)
  ACC_COMPOUND(-)
  ACC_COMPOUND(*)
  ACC_COMPOUND(/)
  ACC_COMPOUND(%)
  ACC_COMPOUND(&)
  ACC_COMPOUND(|)
  ACC_COMPOUND(^)
  ACC_COMPOUND(<<)
  ACC_COMPOUND(>>)
};

}  // namespace acc

#ifdef __CUDACC__
#include "acc_device_gpu.h"
#else
#include "acc_device_cpu.h"
#endif
#include "acc_device_math.h"
#include "acc_device_values.h"

namespace acc {

// ---- Sharing out iterations ----

enum { NO_GANGS = -1 };

ACC_INLINE Range share(Team team, int dimension, Long trips, int rank, int size) {
  if (dimension == NO_GANGS) return split(trips, 0, 1, rank, size);
  return split(trips, team.gang_id(dimension), team.gangs(dimension), rank, size);
}
ACC_INLINE Range among_gangs(Team team, int dimension, Long trips) {
  return share(team, dimension, trips, 0, 1);
}
ACC_INLINE Range among_workers(Team team, int dimension, Long trips) {
  return share(team, dimension, trips, team.worker_id(), team.workers());
}
ACC_INLINE Range among_lanes(Team team, int dimension, Long trips) {
  return share(team, dimension, trips, team.rank, team.size);
}

ACC_INLINE Long gang_count(Team team) { return team.gangs(0) * team.gangs(1) * team.gangs(2); }
ACC_INLINE Long gang_number(Team team) {
  return (team.gang_id(2) * team.gangs(1) + team.gang_id(1)) * team.gangs(0) + team.gang_id(0);
}
ACC_INLINE int omp_get_team_num(Team gang) { return gang_number(gang); }
ACC_INLINE int omp_get_num_teams(Team gang) { return gang_count(gang); }
ACC_INLINE int omp_get_thread_num(Team gang) { return gang.rank; }
ACC_INLINE int omp_get_num_threads(Team gang) { return gang.size; }
ACC_INLINE Long worker_number(Team team) {
  return gang_number(team) * team.workers() + team.worker_id();
}
ACC_INLINE Long thread_number(Team team) {
  return gang_number(team) * team.workers() * team.worker().size + team.thread();
}

// An expression with side effects, evaluated by one thread for all. `changed` are private scalars.
template <class Work, class... Changed>
ACC_INLINE auto once(Team team, Work work, Changed &...changed) {
  decltype(work()) value = {};
  team.sync();
  if (team.rank == 0) value = work();
  team.sync();
  broadcast(team, value);
  (broadcast(team, changed), ...);
  return value;
}

// Storage whose size only the device knows.
struct Heap {
  void *start;
  ACC_INLINE Heap(Long bytes) : start(malloc(bytes > 0 ? bytes : 1)) {
    if (!start) fail("The device's heap has no room for a private array.");
  }
  ACC_INLINE ~Heap() { free(start); }
};

struct TeamHeap {
  Team team;
  void *start = nullptr;
  ACC_INLINE TeamHeap(Long bytes, Team team) : team(team) {
    if (team.rank == 0 && !(start = malloc(bytes > 0 ? bytes : 1)))
      fail("The device's heap has no room for a private array.");
    broadcast(team, start);
  }
  ACC_INLINE ~TeamHeap() {
    team.sync();
    if (team.rank == 0) free(start);
  }
};

// ---- Reductions. Generated code overloads these two for structs. ----

template <class Op, class T> ACC_INLINE void acc_identity(Op, T &value) {
  constexpr bool extreme = is_same<Op, Max> || is_same<Op, Min>;
  if constexpr (is_same<Op, Product> || is_same<Op, All> || is_same<Op, Same>) value = T(1);
  else if constexpr (is_same<Op, BitAnd>) value = T(~0ULL);
  else if constexpr (!extreme) value = T(0);
  else if constexpr (is_any_real<T>)
    value = bit_cast<double>(is_same<Op, Max> ? 0xFFF0ULL << 48 : 0x7FF0ULL << 48);
  else {
    T least = T(-1) < 0 ? T(1ULL << (8 * sizeof(T) - 1)) : T(0);
    value = is_same<Op, Max> ? least : T(~least);
  }
}

template <class Op, class T> ACC_INLINE void acc_combine(Op, T &value, const T &other) {
  T a = value, b = other;
  if constexpr (is_same<Op, Sum>) value = T(a + b);
  else if constexpr (is_same<Op, Product>) value = T(a * b);
  else if constexpr (is_same<Op, Max>) value = max(a, b);
  else if constexpr (is_same<Op, Min>) value = min(a, b);
  else if constexpr (is_same<Op, BitAnd>) value = a & b;
  else if constexpr (is_same<Op, BitOr>) value = a | b;
  else if constexpr (is_same<Op, BitXor>) value = a ^ b;
  else if constexpr (is_same<Op, All>) value = T(bool(a) && bool(b));
  else if constexpr (is_same<Op, Any>) value = T(bool(a) || bool(b));
  else value = T((bool(a) == bool(b)) == is_same<Op, Same>);
}

template <class Op, class T, Size n> ACC_INLINE void acc_identity(Op op, T (&values)[n]) {
  for (T &value : values) acc_identity(op, value);
}
template <class Op, class T, Size n>
ACC_INLINE void acc_combine(Op op, T (&values)[n], const T (&others)[n]) {
  for (Size at = 0; at < n; at++) acc_combine(op, values[at], others[at]);
}

// False for a real extreme that is still its identity, which must not replace an original NaN.
template <class Op, class T> ACC_INLINE bool has_values(Op op, const T &part) {
  if constexpr (is_any_real<T> && (is_same<Op, Max> || is_same<Op, Min>)) {
    T none;
    acc_identity(op, none);
    return part != none;
  } else return true;
}

// Where a gang leaves its result: `offset` is the bytes that a gang's earlier results take.
template <class T> ACC_INLINE T *partials(const acc_launch &launch, Team team, Long offset) {
  return (T *)((char *)launch.partials + offset * gang_count(team));
}

// Whether every other gang has left its results. The last one combines them, in their order.
ACC_INLINE bool is_last_gang(const acc_launch &launch, Team team) {
  bool last = gang_count(team) == 1;
  if (!last && team.rank == 0) {
    fence();
    last = fetch(Sum(), launch.ticket, 1u) == gang_count(team) - 1;
    if (last) *launch.ticket = 0, fence();
  }
  return any(team, last);
}

template <class Op, class T> ACC_INLINE void gather(Team team, Op op, T &result, const T *parts) {
  T total, before;
  if (team.rank == 0) before = result;  // it may be far away, in the host's memory
  acc_identity(op, total);
#ifdef __CUDACC__
#pragma unroll 4
#endif
  for (unsigned at = team.rank, gangs = gang_count(team); at < gangs; at += team.size)
    acc_combine(op, total, parts[at]);
  reduce<false>(team, op, total);
  if (team.rank != 0) return;
  if (has_values(op, total)) acc_combine(op, before, total);
  result = before;
}

// ---- Atomics: each gives the old content ----

template <class T, class Change> ACC_INLINE T atomic_update(T *place, Change change) {
  T old;
  if (is_own(place)) {
    old = *place, *place = change(old);
  } else if constexpr (sizeof(T) <= 8 && alignof(T) == sizeof(T)) {
    using Word = typename Unsigned<sizeof(T)>::type;
    Word seen = load_word((Word *)place);
    do old = bit_cast<T>(seen);
    while (!swap_word((Word *)place, seen, bit_cast<Word>(T(change(old)))));
  } else {
    unsigned *lock = locks + Size(place) / sizeof(T) % 1024;
    for (bool done = false; !done;)
      if (unsigned open = 0; (done = swap_word(lock, open, 1u))) {
        fence(), old = *place, *place = change(old), fence();
        swap_word(lock, open = 1, 0u);
      }
  }
  return old;
}

template <class Op, class T> ACC_INLINE T atomic(Op op, T *place, T value) {
  if constexpr (can_fetch<Op, T>)
    if (!is_own(place)) return fetch(op, place, value);
  return atomic_update(place, [&](T old) { return acc_combine(op, old, value), old; });
}

// A gang's copy of the first `length` elements of a table that the kernel only updates.
template <class T> struct Tally {
  T *table, *own;
  Long length;

  // Where the next copy may start, as acc_tally_bytes has it.
  ACC_INLINE char *end() const { return (char *)own + ((int(length * sizeof(T)) + 7) & ~7); }

  template <class Op> ACC_INLINE void clear(Team team, Op op) const {
    for (int at = team.rank; at < length; at += team.size) acc_identity(op, own[at]);
  }

  ACC_INLINE bool holds(T *place) const { return Size(place - table) < unsigned(length); }

  template <class Op> ACC_INLINE void update(Op op, T *place, T value) const {
    if (holds(place)) update_own(op, place, value);
    else atomic(op, place, value);
  }

  template <class Op> ACC_INLINE void update_own(Op op, T *place, T value) const {
    int at = place - table;
    if constexpr (is_same<Op, Sum> && sizeof(T) == 8 && !is_real<T>) {
      // Shared memory has no addition of 64 bits, so this adds the halves and carries.
      unsigned *halves = (unsigned *)(own + at), low = value;
      unsigned high = (Size(value) >> 32) + (atomic(op, halves, low) + low < low);
      if (high) atomic(op, halves + 1, high);
    } else {
      atomic(op, own + at, value);
    }
  }

  template <class Op> ACC_INLINE void hand_in(Team team, Op op) const {
    T untouched;
    acc_identity(op, untouched);
    for (int at = team.rank; at < length; at += team.size)
      if (own[at] != untouched) atomic(op, table + at, own[at]);
  }
};

// A gang's copies of a reduced array, which its lanes update atomically. Shared memory has `room`
// for up to one for each lane of a warp, which then never wait for each other. Else there is one.
template <class T> struct Pool {
  T *first;
  Long stride;  // odd, so that the copies of an element lie in different banks
  int copies;

  ACC_INLINE Pool(T *near, int room, T *far, Long length)
      : first(length < room ? near : far),
        stride(length < room ? length | 1 : length),
        copies(length < room ? min(room / int(length | 1), 32) : 1) {}

  ACC_INLINE T *copy_for(Team team) const { return first + team.rank % copies * stride; }

  template <class Op> ACC_INLINE void clear(Team team, Op op) const {
    for (Long at = team.rank; at < copies * stride; at += team.size) acc_identity(op, first[at]);
  }

  template <class Op> ACC_INLINE T total(Op op, Long at) const {
    T all = first[at];
    for (int copy = 1; copy < copies; copy++) acc_combine(op, all, first[copy * stride + at]);
    return all;
  }
};

template <class T> ACC_INLINE T atomic_read(T *place) {
  if constexpr (sizeof(T) <= 8 && alignof(T) == sizeof(T))
    return bit_cast<T>(load_word((typename Unsigned<sizeof(T)>::type *)place));
  else return atomic_update(place, [](T old) { return old; });
}

}  // namespace acc
