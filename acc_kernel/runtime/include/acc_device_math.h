// The functions of ir/intrinsics.py.
namespace acc {

// As templates, these cost the compiler nothing until they are used.
#define ACC_REAL(name)                                                        \
  template <class T, class... More> ACC_INLINE auto name(T x, More... more) { \
    if constexpr (is_same<T, float>) return ACC_MATH(name##f)(x, more...);    \
    else return ACC_MATH(name)(double(x), more...);                           \
  }
ACC_REAL(acos)
ACC_REAL(acosh)
ACC_REAL(asin)
ACC_REAL(asinh)
ACC_REAL(atan)
ACC_REAL(atan2)
ACC_REAL(atanh)
ACC_REAL(cbrt)
ACC_REAL(ceil)
ACC_REAL(copysign)
ACC_REAL(cos)
ACC_REAL(cosh)
ACC_REAL(erf)
ACC_REAL(erfc)
ACC_REAL(exp)
ACC_REAL(exp2)
ACC_REAL(exp10)
ACC_REAL(expm1)
ACC_REAL(fabs)
ACC_REAL(fdim)
ACC_REAL(floor)
ACC_REAL(fma)
ACC_REAL(fmod)
ACC_REAL(hypot)
ACC_REAL(ilogb)
ACC_REAL(j0)
ACC_REAL(j1)
ACC_REAL(ldexp)
ACC_REAL(lgamma)
ACC_REAL(llrint)
ACC_REAL(llround)
ACC_REAL(log)
ACC_REAL(log10)
ACC_REAL(log1p)
ACC_REAL(log2)
ACC_REAL(logb)
ACC_REAL(lrint)
ACC_REAL(lround)
ACC_REAL(nearbyint)
ACC_REAL(nextafter)
ACC_REAL(pow)
ACC_REAL(remainder)
ACC_REAL(rint)
ACC_REAL(round)
ACC_REAL(scalbn)
ACC_REAL(sin)
ACC_REAL(sinh)
ACC_REAL(sqrt)
ACC_REAL(tan)
ACC_REAL(tanh)
ACC_REAL(tgamma)
ACC_REAL(trunc)
ACC_REAL(y0)
ACC_REAL(y1)
ACC_REAL(frexp)
ACC_REAL(modf)
ACC_REAL(sincos)

#ifdef __CUDACC__
ACC_REAL(fmax)
ACC_REAL(fmin)
#else  // the C library's are calls, which keep a loop from being vectorised
template <class T> ACC_INLINE T fmax(T a, T b) { return (a < b) | (a != a) ? b : a; }
template <class T> ACC_INLINE T fmin(T a, T b) { return (b < a) | (a != a) ? b : a; }
#endif

template <class To, class From> ACC_INLINE To bit_cast(const From &from) {
  To to = {};
  memcpy(&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return to;
}

template <class T> ACC_INLINE int isnan(T x) { return x != x; }
template <class T> ACC_INLINE int isinf(T x) { return ACC_MATH(isinf)(x) ? (x < 0 ? -1 : 1) : 0; }
template <class T> ACC_INLINE int isfinite(T x) { return ACC_MATH(isfinite)(x); }
template <class T> ACC_INLINE int signbit(T x) { return bit_cast<Long>(double(x)) < 0; }

template <class T> ACC_INLINE T abs(T x) {
  if constexpr (is_any_real<T>) return fabs(x);
  else return x < 0 ? -x : x;
}
template <class T> ACC_INLINE T max(T a, T b) {
  if constexpr (is_any_real<T>) return fmax(a, b);
  else return a < b ? b : a;
}
template <class T> ACC_INLINE T min(T a, T b) {
  if constexpr (is_any_real<T>) return fmin(a, b);
  else return b < a ? b : a;
}

template <class T> ACC_INLINE T larger(T a, T b) { return a < b ? b : a; }
template <class T> ACC_INLINE T smaller(T a, T b) { return b < a ? b : a; }

template <class T> ACC_INLINE T powi(T base, Long exponent) {
  T power = T(1);
  for (unsigned long long left = abs(exponent); left; left /= 2) {
    if (left % 2) power = power * base;
    if (left > 1) base = base * base;
  }
  if constexpr (__is_class(T) || is_real<T>) return exponent < 0 ? T(1) / power : power;
  else return exponent < 0 && abs(base) != 1 ? 0 : power;
}

template <class T> ACC_INLINE T modulo(T a, T b) {
  T rest;
  if constexpr (is_any_real<T>) rest = fmod(a, b);
  else rest = a % b;
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

template <class T> ACC_INLINE T sign(T a, T b) {
  if constexpr (is_any_real<T>) return copysign(a, b);
  else return b < 0 ? -abs(a) : abs(a);
}

template <class T> ACC_INLINE unsigned long long bits_of(T x) {
  return typename Unsigned<sizeof(T)>::type(x);
}
template <class T> ACC_INLINE T ishft(T x, Long by) {
  return abs(by) >= 8 * Long(sizeof(T)) ? 0 : by < 0 ? bits_of(x) >> -by : bits_of(x) << by;
}
template <class T> ACC_INLINE int popcount(T x) { return count_ones(bits_of(x)); }
template <class T> ACC_INLINE int clz(T x) {
  return leading_zeros(bits_of(x)) - 64 + 8 * sizeof(T);
}
template <class T> ACC_INLINE int ctz(T x) { return popcount(T(~x & (bits_of(x) - 1))); }

template <class T> ACC_INLINE int on_device(T kind) {
  return kind >= 0 && kind < 32 && ACC_DEVICE_TYPES >> kind & 1;
}

// As in glibc, a negative `char` stands for its unsigned value, unless it is EOF.
ACC_INLINE int same_case(int c) { return c >= -128 && c < -1 ? c + 256 : c; }
ACC_INLINE int toupper(int c) { return c >= 'a' && c <= 'z' ? c - 'a' + 'A' : same_case(c); }
ACC_INLINE int tolower(int c) { return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : same_case(c); }

template <class T> ACC_INLINE Size strlen(const T *text) {
  Size length = 0;
  while (text[length]) length++;
  return length;
}
template <bool text = false> ACC_INLINE int memcmp(const void *a, const void *b, Size bytes) {
  const unsigned char *p = (const unsigned char *)a, *q = (const unsigned char *)b;
  for (Size at = 0; at < bytes; at++)
    if (p[at] != q[at] || (text && !p[at])) return p[at] - q[at];
  return 0;
}
template <class T> ACC_INLINE int strncmp(const T *a, const void *b, Size most) {
  return memcmp<true>(a, b, most);
}
template <class T> ACC_INLINE int strcmp(const T *a, const void *b) {
  return strncmp(a, b, ~Size(0));
}
template <class T> ACC_INLINE T *strcpy(T *to, const void *from) {
  return (T *)memcpy(to, from, strlen((const T *)from) + 1);
}
template <class T> ACC_INLINE void *memset(T *to, int byte, Size bytes) {
  return ACC_MATH(memset)(to, byte, bytes);
}
template <class T> ACC_INLINE void *memmove(T *to, const void *from, Size bytes) {
  for (Size done = 0; done < bytes; done++) {
    Size at = (const void *)to < from ? done : bytes - 1 - done;
    ((char *)to)[at] = ((const char *)from)[at];
  }
  return to;
}

template <class T> ACC_INLINE bool is_among(T c, const char *set) {
  while (*set && *set != c) set++;
  return *set;
}
// Whether CUDA's `printf` defines every conversion in this format.
template <class T> ACC_INLINE bool cuda_prints(const T *at) {
  for (; *at; at++) {
    if (*at != '%' || *++at == '%') continue;
    while (is_among(*at, "-+ #*0123456789")) at++;
    if (*at == '.') at++;
    while (is_among(*at, "0123456789")) at++;
    int size = *at == 'h' ? 1 : *at == 'l' ? 1 + (at[1] == 'l') : 0;
    at += size;
    if (!is_among(*at, size ? "diouxXpeEfgGaA" : "diouxXpeEfgGaAcs")) return false;
  }
  return true;
}
// A format that is not a literal, which the translator could not rewrite.
template <class T> ACC_INLINE T *checked_format(T *format, const void *message) {
#ifdef __CUDACC__
  if (!cuda_prints(format)) fail((const char *)message);
#endif
  return format;
}

}  // namespace acc
