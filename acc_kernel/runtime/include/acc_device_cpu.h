// The device primitives on the CPU, where a gang is a task with one worker of one lane.
#define ACC_KERNEL(name) \
  extern "C" void name(const name##_args &args, const acc_gang *acc_this_gang)
#define ACC_BOUNDED_KERNEL(name, threads, blocks) ACC_KERNEL(name)
#define ACC_INLINE inline __attribute__((always_inline))
#define ACC_SHARED
#define ACC_TABLE static const
#define ACC_GLOBAL static
#define ACC_MATH(name) __builtin_##name
#define ACC_GANG \
  acc::Team { acc_this_gang }

namespace acc {

extern "C" {
void *malloc(Size);
void free(void *);
int printf(const char *, ...);
}

template <class T> ACC_INLINE T opaque(T value) { return value; }

ACC_INLINE void *memcpy(void *to, const void *from, Size bytes) {
  return __builtin_memcpy(to, from, bytes);
}

struct Team {
  const acc_gang *place;
  static constexpr int rank = 0, size = 1;

  Team worker() const { return *this; }
  int worker_id() const { return 0; }
  int workers() const { return 1; }
  int thread() const { return 0; }
  Long gang_id(int d) const { return place->id[d]; }
  Long gangs(int d) const { return place->count[d]; }
  void sync() const {}
};

// Each gang takes one run of iterations.
ACC_INLINE Range split(Long trips, Long gang, Long gangs, int, int) {
  Long each = trips / gangs, longer = trips % gangs;
  Long first = gang * each + (gang < longer ? gang : longer);
  return {first, first + each + (gang < longer), 1};
}

template <class T> void broadcast(Team, T &) {}
template <bool everyone = true, class Op, class T> void reduce(Team, Op, T &) {}

inline bool any(Team, bool mine) { return mine; }
inline void fence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void start(const acc_launch &) {}
inline void stop(const acc_launch &) {}
inline void may_fail(const acc_launch &) {}
inline void fail(const char *message) { acc_rt_fail(message); }

template <class T> bool is_own(T *) { return false; }

template <class Word> Word load_word(Word *place) {
  return __atomic_load_n(place, __ATOMIC_ACQUIRE);
}

template <class Word> bool swap_word(Word *place, Word &seen, Word wanted) {
  return __atomic_compare_exchange_n(place, &seen, wanted, false, __ATOMIC_ACQ_REL,
                                     __ATOMIC_ACQUIRE);
}

template <class Op, class T> T fetch(Op, T *place, T value) {
  return __atomic_fetch_add(place, value, __ATOMIC_ACQ_REL);
}
template <class Op, class T> constexpr bool can_fetch =
    is_same<Op, Sum> && !is_real<T> && !__is_class(T);

inline int count_ones(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int leading_zeros(unsigned long long bits) { return bits ? __builtin_clzll(bits) : 64; }

}  // namespace acc
