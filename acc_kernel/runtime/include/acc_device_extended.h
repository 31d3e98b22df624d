// The host's `long double`, computed with integers, since a GPU has nothing wider than `double`.
// It is x87's 80-bit format if ACC_X87 is set, and otherwise IEEE binary128.
//
// Every operation takes its operands apart, works on 128 binary digits, and rounds once, to the
// nearest and ties to even. So it gives the host's bits, except for the sign and payload of a NaN.
// Only a program that uses the type includes this file. It comes after acc_device.h.

// The long operations are calls, so that a kernel compiles quickly however many it has.
#ifdef __CUDACC__
#define ACC_CALLED __noinline__ inline
#else
#define ACC_CALLED __attribute__((noinline)) inline
#endif

namespace acc {
namespace soft {

using Wide = unsigned __int128;
enum Kind { ZERO, FINITE, INFINITE, NOT_A_NUMBER };

// A FINITE number is `digits` * 2^(`exponent` - 127), and bit 127 of `digits` is set: 6 has the
// digits 110000... and the exponent 2. Bit 0 is also set if digits after it were dropped, which
// is all that rounding needs to know of them.
struct Parts {
  Kind kind;
  bool negative;
  int exponent;
  Wide digits;
};

ACC_INLINE Parts special(Kind kind, bool negative = false) { return {kind, negative, 0, 0}; }

// The number `digits` * 2^`scale`.
ACC_INLINE Parts scaled(bool negative, Wide digits, int scale) {
  if (!digits) return special(ZERO, negative);
  int zeros = digits >> 64 ? leading_zeros(digits >> 64) : 64 + leading_zeros(digits);
  return {FINITE, negative, scale + 127 - zeros, digits << zeros};
}

// A shift to the right that keeps, in bit 0, whether anything was lost.
ACC_INLINE Wide shortened(Wide digits, int by) {
  if (by >= 128) return digits != 0;
  return digits >> by | Wide(digits >> by << by != digits);
}

// Without the last `dropped` digits, of which there are at least two.
ACC_INLINE Wide nearest(Wide digits, int dropped) {
  Wide longer = shortened(digits, dropped - 2);
  bool half = longer & 2, more_than_half = longer & 1, odd = longer & 4;
  return (longer >> 2) + Wide(half && (more_than_half || odd));
}

// An IEEE format: a sign, an exponent, and the digits after a leading 1 that is not stored.
template <int exponent_bits, int stored> struct Format {
  static constexpr int top = (1 << exponent_bits) - 1, bias = top / 2;

  static ACC_INLINE Parts read(Wide bits) {
    bool negative = bits >> (exponent_bits + stored) & 1;
    int biased = int(bits >> stored) & top;
    Wide one = Wide(1) << stored, fraction = bits & (one - 1);
    if (biased == top) return special(fraction ? NOT_A_NUMBER : INFINITE, negative);
    if (biased == 0) return scaled(negative, fraction, 1 - bias - stored);
    return {FINITE, negative, biased - bias, (one | fraction) << (127 - stored)};
  }

  static ACC_INLINE Wide write(Parts x) {
    Wide sign = Wide(x.negative) << (exponent_bits + stored), infinity = Wide(top) << stored;
    int biased = x.exponent + bias;
    if (x.kind == ZERO) return sign;
    if (x.kind == NOT_A_NUMBER) return sign | infinity | Wide(1) << (stored - 1);
    if (x.kind == INFINITE || biased >= top) return sign | infinity;
    // The leading 1 adds to the exponent, and so does a carry out of the rounding.
    if (biased < 1) return sign | nearest(x.digits, 127 - stored + 1 - biased);
    return sign | ((Wide(biased - 1) << stored) + nearest(x.digits, 127 - stored));
  }
};

constexpr int STORED = ACC_X87 ? 63 : 112;
using Single = Format<8, 23>;
using Double = Format<11, 52>;
using Host = Format<15, STORED>;

ACC_INLINE bool is_smaller(Parts a, Parts b) {  // in magnitude
  if (a.kind != b.kind) return a.kind < b.kind;
  return a.exponent != b.exponent ? a.exponent < b.exponent : a.digits < b.digits;
}

ACC_INLINE Parts sum(Parts x, Parts y) {
  bool swapped = is_smaller(x, y), opposed = x.negative != y.negative;
  Parts large = swapped ? y : x, small = swapped ? x : y;
  if (small.kind == INFINITE && opposed) return special(NOT_A_NUMBER);
  if (large.kind == ZERO) return special(ZERO, x.negative && y.negative);
  if (large.kind != FINITE || small.kind == ZERO) return large;
  // One shift more makes room for the carry.
  Wide a = large.digits >> 1, b = shortened(small.digits, large.exponent - small.exponent + 1);
  Wide total = opposed ? a - b : a + b;
  return scaled(large.negative && total, total, large.exponent - 126);
}

ACC_INLINE Parts product(Parts a, Parts b) {
  bool negative = a.negative != b.negative, zero = a.kind == ZERO || b.kind == ZERO;
  if (a.kind == NOT_A_NUMBER || b.kind == NOT_A_NUMBER) return special(NOT_A_NUMBER);
  if (a.kind == INFINITE || b.kind == INFINITE)
    return special(zero ? NOT_A_NUMBER : INFINITE, negative);
  if (zero) return special(ZERO, negative);
  Wide half = ~0ULL, a1 = a.digits >> 64, a0 = a.digits & half, b1 = b.digits >> 64,
       b0 = b.digits & half;
  Wide low = a0 * b0, first = a1 * b0 + (low >> 64), second = a0 * b1 + (first & half);
  Wide high = a1 * b1 + (first >> 64) + (second >> 64);
  return scaled(negative, high | Wide(((low | second) & half) != 0), a.exponent + b.exponent - 126);
}

// A quotient or a root may start with a 0, and rounding needs the digit after the last as well.
constexpr int STEPS = STORED + 4;

ACC_INLINE Parts quotient(Parts a, Parts b) {
  if (b.kind == ZERO || b.kind == INFINITE) b.kind = b.kind == ZERO ? INFINITE : ZERO;
  if (a.kind != FINITE || b.kind != FINITE) return product(a, b);
  Wide rest = a.digits >> 1, divisor = b.digits >> 1, digits = 0;
  for (int step = 0; step < STEPS; step++, rest <<= 1) {
    digits <<= 1;
    if (rest >= divisor) rest -= divisor, digits |= 1;
  }
  return scaled(a.negative != b.negative, digits << 1 | Wide(rest != 0),
                a.exponent - b.exponent - STEPS);
}

// The schoolbook method, which takes two digits of the operand for each of the root.
ACC_INLINE Parts root(Parts x) {
  if (x.negative && x.kind != ZERO) return special(NOT_A_NUMBER);
  if (x.kind != FINITE) return x;
  Wide pairs = x.exponent & 1 ? x.digits : x.digits >> 1, rest = 0, digits = 0;
  for (int step = 0; step < STEPS; step++, pairs <<= 2) {
    Wide trial = digits << 2 | 1;
    rest = rest << 2 | pairs >> 126, digits <<= 1;
    if (rest >= trial) rest -= trial, digits |= 1;
  }
  return scaled(false, digits << 1 | Wide(rest != 0), (x.exponent >> 1) - STEPS);
}

ACC_INLINE Parts left_over(Parts a, Parts b) {
  if (a.kind >= INFINITE || b.kind == ZERO || b.kind == NOT_A_NUMBER) return special(NOT_A_NUMBER);
  if (is_smaller(a, b)) return a;
  Wide rest = a.digits >> 1, divisor = b.digits >> 1;
  for (int exponent = a.exponent;; exponent--, rest <<= 1) {
    if (rest >= divisor) rest -= divisor;
    if (exponent == b.exponent) return scaled(a.negative, rest, exponent - 126);
  }
}

enum Rounding { TO_ZERO, DOWN, UP, TO_EVEN, HALF_AWAY };

ACC_INLINE Parts whole(Parts x, Rounding way) {
  if (x.kind != FINITE || x.exponent >= STORED) return x;
  Wide quarters = shortened(x.digits, 125 - x.exponent);
  if (way == TO_EVEN) return scaled(x.negative, nearest(quarters, 2), 0);
  bool grows = way == HALF_AWAY ? quarters & 2 : quarters & 3 && way == (x.negative ? DOWN : UP);
  return scaled(x.negative, (quarters >> 2) + Wide(grows), 0);
}

template <class T> constexpr bool is_plain =
    !__is_class(T) && !__is_union(T);  // one of C++'s own numbers
template <bool holds, class T> struct Only {};
template <class T> struct Only<true, T> {
  using type = T;
};

}  // namespace soft

struct alignas(16) Extended {
  unsigned long long low, high;

  Extended() = default;

  // x87's format differs from an IEEE one only in that it stores the leading digit.
  ACC_INLINE explicit Extended(soft::Parts parts) {
    soft::Wide bits = soft::Host::write(parts);
    low = bits, high = bits >> (ACC_X87 ? 63 : 64);
    if (ACC_X87) low = low << 1 >> 1 | (high & soft::Host::top ? 1ULL << 63 : 0);
  }
  ACC_INLINE soft::Parts parts() const {
    using soft::Wide;
    return soft::Host::read(ACC_X87 ? Wide(high) << 63 | low << 1 >> 1 : Wide(high) << 64 | low);
  }

  // A constant of the program: 128 digits in two halves, times 2^`scale`.
  ACC_INLINE Extended(unsigned long long first, unsigned long long last, int scale)
      : Extended(soft::scaled(false, soft::Wide(first) << 64 | last, scale)) {}

  template <class T, class = typename soft::Only<soft::is_plain<T>, T>::type>
  ACC_INLINE Extended(T value) : Extended(parts_of(value)) {}

  template <class T, class = typename soft::Only<soft::is_plain<T>, T>::type>
  ACC_INLINE operator T() const {
    soft::Parts x = parts();
    if constexpr (is_same<T, bool>) return x.kind != soft::ZERO;
    else if constexpr (is_same<T, float>) return bit_cast<T>(soft::Single::write(x));
    else if constexpr (is_same<T, double>) return bit_cast<T>(soft::Double::write(x));
    else {  // C leaves the result open if it does not fit
      bool fits = x.kind == soft::FINITE && x.exponent >= 0 && x.exponent < 64;
      unsigned long long size = fits ? x.digits >> (127 - x.exponent) : 0;
      return T(x.negative ? -size : size);
    }
  }

 private:
  template <class T> static ACC_INLINE soft::Parts parts_of(T value) {
    using Word = unsigned long long;
    if constexpr (is_same<T, float>) return soft::Single::read(bit_cast<unsigned>(value));
    else if constexpr (is_same<T, double>) return soft::Double::read(bit_cast<Word>(value));
    else return soft::scaled(value < 0, value < 0 ? -Word(value) : Word(value), 0);
  }
};

// ---- Operators, on two of these numbers or on one and a plain number ----

ACC_CALLED Extended add(Extended a, Extended b) {
  return Extended(soft::sum(a.parts(), b.parts()));
}
ACC_CALLED Extended multiply(Extended a, Extended b) {
  return Extended(soft::product(a.parts(), b.parts()));
}
ACC_CALLED Extended divide(Extended a, Extended b) {
  return Extended(soft::quotient(a.parts(), b.parts()));
}

ACC_INLINE Extended operator-(Extended x) { return x.high ^= 1ULL << (ACC_X87 ? 15 : 63), x; }
ACC_INLINE Extended subtract(Extended a, Extended b) { return add(a, -b); }

// A float that compares with 0 as `a` does with `b`: it is NaN if they have no order.
ACC_CALLED float order(Extended a, Extended b) {
  soft::Parts x = a.parts(), y = b.parts();
  if (x.kind == soft::NOT_A_NUMBER) return a;
  if (y.kind == soft::NOT_A_NUMBER) return b;
  if (x.kind == soft::ZERO && y.kind == soft::ZERO) return 0;
  int sign = x.negative ? -1 : 1;
  return x.negative != y.negative ? sign : sign * (is_smaller(y, x) - is_smaller(x, y));
}

// As templates, these fit better than C++'s own operators do after a conversion.
template <class A, class B, class Result> using Mixed =
    typename soft::Only<(is_same<A, Extended> && (is_same<B, Extended> || soft::is_plain<B>)) ||
                            (is_same<B, Extended> && soft::is_plain<A>),
                        Result>::type;

#define ACC_ARITHMETIC(op, name)                                                         \
  template <class A, class B> ACC_INLINE Mixed<A, B, Extended> operator op(A a, B b) {   \
    return name(a, b);                                                                   \
  }                                                                                      \
  template <class A, class B> ACC_INLINE Mixed<A, B, A &> operator op## = (A & a, B b) { \
    return a = A(name(a, b));                                                            \
  }
ACC_ARITHMETIC(+, add)
ACC_ARITHMETIC(-, subtract)
ACC_ARITHMETIC(*, multiply)
ACC_ARITHMETIC(/, divide)

#define ACC_COMPARISON(op)                                                         \
  template <class A, class B> ACC_INLINE Mixed<A, B, bool> operator op(A a, B b) { \
    return order(a, b) op 0;                                                       \
  }
ACC_COMPARISON(==)
ACC_COMPARISON(!=)
ACC_COMPARISON(<)
ACC_COMPARISON(<=)
ACC_COMPARISON(>)
ACC_COMPARISON(>=)

// ---- The functions that keep the full precision. emit/extended.py lists them too. ----

ACC_INLINE int isinf(Extended x) {
  return x.parts().kind != soft::INFINITE ? 0 : x.parts().negative ? -1 : 1;
}
ACC_INLINE int isfinite(Extended x) { return x.parts().kind <= soft::FINITE; }
ACC_INLINE int signbit(Extended x) { return x.parts().negative; }
ACC_INLINE Extended fabs(Extended x) { return signbit(x) ? -x : x; }
ACC_INLINE Extended copysign(Extended x, Extended y) { return signbit(x) != signbit(y) ? -x : x; }
ACC_INLINE Extended fmax(Extended a, Extended b) { return a < b || a != a ? b : a; }
ACC_INLINE Extended fmin(Extended a, Extended b) { return b < a || a != a ? b : a; }
ACC_INLINE Extended fdim(Extended a, Extended b) { return a <= b ? Extended(0) : a - b; }
ACC_CALLED Extended sqrt(Extended x) { return Extended(soft::root(x.parts())); }
ACC_CALLED Extended fmod(Extended a, Extended b) {
  return Extended(soft::left_over(a.parts(), b.parts()));
}

ACC_CALLED Extended whole(Extended x, soft::Rounding way) {
  return Extended(soft::whole(x.parts(), way));
}
ACC_INLINE Extended trunc(Extended x) { return whole(x, soft::TO_ZERO); }
ACC_INLINE Extended floor(Extended x) { return whole(x, soft::DOWN); }
ACC_INLINE Extended ceil(Extended x) { return whole(x, soft::UP); }
ACC_INLINE Extended round(Extended x) { return whole(x, soft::HALF_AWAY); }
ACC_INLINE Extended rint(Extended x) { return whole(x, soft::TO_EVEN); }
ACC_INLINE Extended nearbyint(Extended x) { return rint(x); }
ACC_INLINE Long lround(Extended x) { return round(x); }
ACC_INLINE Long llround(Extended x) { return round(x); }
ACC_INLINE Long lrint(Extended x) { return rint(x); }
ACC_INLINE Long llrint(Extended x) { return rint(x); }
ACC_INLINE Extended modf(Extended x, Extended *integral) {
  *integral = trunc(x);
  return copysign(isinf(x) ? Extended(0) : x - *integral, x);
}

ACC_CALLED Extended ldexp(Extended x, int by) {
  constexpr int enough = 4 * soft::Host::top;  // to leave the range from anywhere, but not an int's
  soft::Parts parts = x.parts();
  parts.exponent += max(-enough, min(by, enough));
  return Extended(parts);
}
ACC_INLINE Extended scalbn(Extended x, int by) { return ldexp(x, by); }
ACC_INLINE Extended frexp(Extended x, int *exponent) {
  *exponent = x.parts().kind == soft::FINITE ? x.parts().exponent + 1 : 0;
  return ldexp(x, -*exponent);
}
ACC_INLINE int ilogb(Extended x) {
  return x.parts().kind == soft::FINITE ? x.parts().exponent : ilogb(double(x));
}
ACC_INLINE Extended logb(Extended x) {
  return x.parts().kind == soft::FINITE ? ilogb(x) : logb(double(x));
}

// Like the C library's, this may be wrong in the last digit. Scaling keeps the squares in range.
ACC_CALLED Extended hypot(Extended a, Extended b) {
  if (isinf(a) || isinf(b)) return fabs(isinf(a) ? a : b);
  int scale = fmax(fabs(a), fabs(b)).parts().exponent;
  a = ldexp(a, -scale), b = ldexp(b, -scale);
  return ldexp(sqrt(a * a + b * b), scale);
}

// The emitter narrows the arguments of the other functions, which it cannot do for a pointer.
ACC_INLINE void sincos(double x, Extended *sine, Extended *cosine) {
  *sine = sin(x), *cosine = cos(x);
}

}  // namespace acc
