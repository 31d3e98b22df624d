// What the accesses of an instrumented kernel go through. It comes after acc_device.h.
#ifndef ACC_DEVICE_WATCH_H
#define ACC_DEVICE_WATCH_H
#include "acc_watch.h"

#ifdef __CUDACC__
#define ACC_OUT_OF_LINE __noinline__ inline
#else
#define ACC_OUT_OF_LINE __attribute__((noinline, optimize("O1"))) inline
#endif

namespace acc::watch {

#ifdef __CUDACC__
ACC_INLINE Token exchange(Token *place, Token token) { return atomicExch(place, token); }
ACC_INLINE Token peek(Token *place) { return load_word(place); }
ACC_INLINE void order() { fence(); }
ACC_INLINE void add_bits(unsigned *place, unsigned bits) { atomicOr(place, bits); }
#else
ACC_INLINE Token exchange(Token *place, Token token) {
  return __atomic_exchange_n(place, token, __ATOMIC_SEQ_CST);
}
ACC_INLINE Token peek(Token *place) { return __atomic_load_n(place, __ATOMIC_SEQ_CST); }
ACC_INLINE void order() {}
ACC_INLINE void add_bits(unsigned *place, unsigned bits) {
  __atomic_fetch_or(place, bits, __ATOMIC_RELAXED);
}
#endif

// One access as it is made.
struct Access {
  Launch &launch;
  SiteState &site;
  char *address;
  Token token;
  Finding *finding;  // one that this access is the first to make

  ACC_INLINE void found(Fault fault, int detail, Token other = 0) {
    Finding &slot = site.findings[fault];
    unsigned none = 0;
    if (finding || load_word(&slot.found) || !swap_word(&slot.found, none, 1u)) return;
    slot.detail = detail, slot.address = address, slot.own = token, slot.other = other;
    finding = &slot;
  }
};

ACC_OUT_OF_LINE int distance(const Launch &launch, Token a, Token b) {
  Iteration first(launch, a), second(launch, b);
  int loop = clash(launch, first, second);
  const SiteState &x = launch.sites[first.site], &y = launch.sites[second.site];
  bool copies = ((x.flags | y.flags) & ACC_SITE_PRIVATE) && (loop <= x.floor || loop <= y.floor);
  return copies ? 0 : loop;
}

ACC_INLINE void compare(Access &access, Token other) {
  const Launch &launch = access.launch;
  if (!other || other == access.token || load_word(&access.site.findings[RACE].found)) return;
  const SiteState &own = access.site, &theirs = launch.sites[Iteration::site_of(launch, other)];
  if (own.flags & theirs.flags & ACC_SITE_ATOMIC) return;
  int loop = distance(launch, access.token, other);
  bool agree = own.value && own.value == theirs.value && (!own.varies || loop > own.varies);
  if (loop && !agree) access.found(RACE, loop, other);
}

// Each side publishes itself before it looks for the other, so one of the two sees the race.
ACC_INLINE void check_order(Access &access, Cell &cell) {
  const Launch &launch = access.launch;
  Token others[3] = {};
  if (access.site.flags & ACC_SITE_WRITES) {
    others[0] = exchange(&cell.writer, access.token);
    if (launch.has_readers)
      order(), others[1] = peek(cell.readers), others[2] = peek(cell.readers + 1);
  } else {
    Token first = peek(cell.readers);
    int apart = 0;
    while (first != access.token && !(first && (apart = distance(launch, first, access.token))) &&
           !swap_word(cell.readers, first, access.token)) {
    }
    for (Token second = peek(cell.readers + 1); apart;) {
      int kept = second ? distance(launch, first, second) : 0;
      if ((kept && kept <= apart) || swap_word(cell.readers + 1, second, access.token)) break;
    }
    order(), others[0] = peek(&cell.writer);
  }
#pragma unroll 1
  for (Token other : others) compare(access, other);
}

ACC_INLINE void check_state(Access &access, const Area &area, int bytes) {
  unsigned char *states = area.states + (access.address - area.first), before = *states;
  int flags = access.site.flags, state = before & STATE_MASK;
  if (area.unordered >> (before >> STATE_BITS) & 1 && !(flags & ACC_SITE_ATOMIC))
    access.found(UNORDERED, before);
  if (flags & ACC_SITE_READS) {
    bool may_be_unset = state == UNSET || state == GARBAGE;
    if ((flags & ACC_SITE_NUMBER) && may_be_unset && is_poison(access.address, bytes))
      access.found(READS_UNSET, before);
    if ((flags & ACC_SITE_DESCRIPTOR) && is_poison(access.address, sizeof(void *)))
      access.found(READS_UNSET, UNSET);
    if (flags & (ACC_SITE_NUMBER | ACC_SITE_RECORD))
      for (int at = 0; at < bytes; at++)
        if (is_stale_on_device(states[at])) access.found(READS_STALE, states[at]);
  }
  if (flags & ACC_SITE_WRITES)
    for (int at = 0; at < bytes; at++) states[at] = area.writer << STATE_BITS | DEVICE_NEWER;
}

ACC_INLINE void check_readers(Access &access, const Area &area) {
  unsigned char &reader = area.readers[access.address - area.first];
  if (!(access.site.flags & ACC_SITE_WRITES)) {
    if (area.reader) reader = area.reader;
  } else if (unsigned char last = reader; area.unordered_readers >> last & 1) {
    access.found(OVERTAKES_READ, last);
  }
}

ACC_INLINE const Area *area_around(const Launch &launch, int expected, char *first, char *last) {
  int low = expected, high = launch.area_count;
  if (expected < 0)
    for (low = 0; high - low > 1;) {
      int middle = (low + high) / 2;
      (launch.areas[middle].first <= first ? low : high) = middle;
    }
  const Area *area = launch.areas + low;
  return low < high && area->first <= first && last <= area->last ? area : nullptr;
}

// A read just outside a block, which an unchecked kernel survives too.
ACC_INLINE bool is_harmless(const Access &access) {
  if (access.site.area < 0 || (access.site.flags & ACC_SITE_WRITES)) return false;
  const Area &area = access.launch.areas[access.site.area];
  return access.address >= area.first - 128 && access.address < area.last + 128;
}

ACC_INLINE Cell *hashed_cell(Launch &launch, char *address, unsigned gang) {
  Token key = Token(address) ^ Token(gang) << 47 ^ Token(gang >> 17) << 30;
  Token first = key * 0x9E3779B97F4A7C15ULL >> (64 - HASHED_CELL_BITS);
  for (int tries = 0; tries < 8 && launch.hashed_cells; tries++) {
    HashedCell &slot = launch.hashed_cells[first ^ tries];
    Token owner = peek(&slot.key);
    if (owner == key || (!owner && (swap_word(&slot.key, owner, key) || owner == key)))
      return &slot.cell;
  }
  if (!(launch.gaps & TABLE_FULL)) add_bits(&launch.gaps, TABLE_FULL);
  return nullptr;
}

struct Outcome {
  char *address;
  Finding *finding;
};

ACC_OUT_OF_LINE Outcome check(Launch &launch, int site, Token token, char *address, int bytes,
                              unsigned gang) {
  Access access = {launch, launch.sites[site], address, token, nullptr};
  if (access.site.flags & (ACC_SITE_PRIVATE | ACC_SITE_CARRIED)) {
    if (Cell *cell = hashed_cell(launch, address, gang)) check_order(access, *cell);
    return {address, access.finding};
  }
  const Area *area = area_around(launch, access.site.area, address, address + bytes);
  if (!area) {
    if (!(access.site.flags & ACC_SITE_MAPPED)) return {address};
    if (access.site.area < 0 && !launch.bounded) {
      Cell *cell = access.site.flags & ACC_SITE_DOUBTED ? hashed_cell(launch, address, 0) : nullptr;
      if (cell) check_order(access, *cell);
      return {address, access.finding};
    }
    // What is computed from a stray access's value may stray too, and is no news.
    if (is_harmless(access)) access.found(STRAY, true);
    else if (unsigned none = 0; swap_word(&launch.strayed, none, 1u)) access.found(STRAY, false);
    return {bytes <= NOWHERE_BYTES ? launch.nowhere : address, access.finding};
  }
  if (area->cells) {
    Long first = (address - area->first) >> launch.granule_bits;
    Long last = (address + bytes - 1 - area->first) >> launch.granule_bits;
    for (Long at = first; at <= last; at++) check_order(access, area->cells[at]);
  }
  if (area->states) check_state(access, *area, bytes);
  if (area->readers && !(access.site.flags & ACC_SITE_ATOMIC)) check_readers(access, *area);
  return {address, access.finding};
}

// Where in its loops a thread is. A routine is given its caller's.
struct Position {
  Launch *launch;
  unsigned gang;
  int nest = 0, count = 0, used = 0;  // `count` values take `used` bits
  Token values = 0;

  ACC_INLINE Position(const acc_launch &header, Team team)
      : launch((Launch *)header.checker), gang(gang_number(team)) {}

  // `needed` of the loops decide whether there is a race; the rest only make a better witness.
  template <class... Values> ACC_INLINE Position in(int nest, int needed, Values... loops) const {
    Position inner = *this;
    inner.nest = nest;
    (inner.add(Long(loops)), ...);
    if (inner.count < needed && !(launch->gaps & LARGE_ITERATION))
      add_bits(&launch->gaps, LARGE_ITERATION);
    return inner;
  }

  ACC_INLINE void add(Long value) {
    Token folded = (Token(value) << 1 ^ Token(value >> 63)) + 1;
    int length = 64 - leading_zeros(folded);
    if (length < 1 || length > 31 || used + 4 + length > 64 - launch->tag_bits) used = 64;
    else
      values |= ((folded ^ Token(1) << (length - 1)) << 5 | length) << used, used += 4 + length,
          count++;
  }

  // An iteration's copy of a scalar. Until `is_set`, a read of it is one of the original, which
  // every write would have changed. `key` stands for that original's address.
  template <class T> ACC_INLINE T &carried(int site, T &copy, bool &is_set, Long key) const {
    Token token = values << launch->tag_bits | Token(site * launch->nest_count + nest + 1);
    if (!is_set) check(*launch, site, token, (char *)key, 1, 0);
    is_set |= launch->sites[site].flags & ACC_SITE_WRITES;
    return copy;
  }

  // `subscripts` stores their values, and is called only for a finding.
  template <class T, class Subscripts>
  ACC_INLINE T &operator()(int site, T &place, Subscripts subscripts) const {
    Token token = values << launch->tag_bits | Token(site * launch->nest_count + nest + 1);
    Outcome outcome = check(*launch, site, token, (char *)&place, sizeof(T), gang);
    if (outcome.finding && (!launch->strayed || outcome.address == launch->nowhere))
      subscripts(outcome.finding->subscripts);
    return *(T *)outcome.address;
  }
};

}  // namespace acc::watch
#endif
