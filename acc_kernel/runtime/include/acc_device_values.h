// The values of C and Fortran that C++ on a device lacks: complex numbers, views and bit fields.
namespace acc {

template <class T> struct Complex {
  T re, im;

  Complex() = default;
  template <class R> ACC_INLINE explicit Complex(R re) : re(re), im(0) {}
  template <class R> ACC_INLINE Complex(R re, R im) : re(re), im(im) {}
  template <class R> ACC_INLINE Complex(Complex<R> z) : re(z.re), im(z.im) {}
  ACC_INLINE explicit operator bool() const { return re != 0 || im != 0; }
};

#define ACC_COMPLEX template <class T> ACC_INLINE Complex<T>
ACC_COMPLEX operator-(Complex<T> a) { return {-a.re, -a.im}; }
ACC_COMPLEX operator+(Complex<T> a, Complex<T> b) { return {a.re + b.re, a.im + b.im}; }
ACC_COMPLEX operator-(Complex<T> a, Complex<T> b) { return {a.re - b.re, a.im - b.im}; }
ACC_COMPLEX operator*(Complex<T> a, Complex<T> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
ACC_COMPLEX operator*(Complex<T> a, T b) { return {a.re * b, a.im * b}; }
ACC_COMPLEX operator*(T a, Complex<T> b) { return b * a; }
ACC_COMPLEX operator/(Complex<T> a, T b) { return {a.re / b, a.im / b}; }
ACC_COMPLEX operator/(Complex<T> a,
                      Complex<T> b) {  // Smith's method, which does not overflow early
  if (fabs(b.re) < fabs(b.im)) a = {a.im, -a.re}, b = {b.im, -b.re};
  if (b.im == 0) return a / b.re;
  T ratio = b.im / b.re;
  return Complex<T>(a.re + a.im * ratio, a.im - a.re * ratio) / (b.re + b.im * ratio);
}
template <class T> ACC_INLINE bool operator==(Complex<T> a, Complex<T> b) {
  return a.re == b.re && a.im == b.im;
}
template <class T> ACC_INLINE bool operator!=(Complex<T> a, Complex<T> b) { return !(a == b); }

template <class T> ACC_INLINE T fabs(Complex<T> z) { return hypot(z.re, z.im); }
template <class T> ACC_INLINE T arg(Complex<T> z) { return atan2(z.im, z.re); }
ACC_COMPLEX complex(T re, T im) { return {re, im}; }
ACC_COMPLEX conj(Complex<T> z) { return {z.re, -z.im}; }
ACC_COMPLEX exp(Complex<T> z) { return Complex<T>(cos(z.im), sin(z.im)) * exp(z.re); }
ACC_COMPLEX log(Complex<T> z) { return {log(fabs(z)), arg(z)}; }
ACC_COMPLEX pow(Complex<T> z, Complex<T> w) { return z ? exp(w * log(z)) : Complex<T>(!w); }
ACC_COMPLEX sqrt(Complex<T> z) {
  T large = sqrt(fabs(z) / 2 + fabs(z.re) / 2), small = z ? fabs(z.im) / (2 * large) : T(0);
  return {z.re < 0 ? small : large, copysign(z.re < 0 ? large : small, z.im)};
}
ACC_COMPLEX sinh(Complex<T> z) { return {sinh(z.re) * cos(z.im), cosh(z.re) * sin(z.im)}; }
ACC_COMPLEX cosh(Complex<T> z) { return {cosh(z.re) * cos(z.im), sinh(z.re) * sin(z.im)}; }
ACC_COMPLEX tanh(Complex<T> z) {
  return fabs(z.re) > 40 ? Complex<T>(copysign(T(1), z.re)) : sinh(z) / cosh(z);
}
ACC_COMPLEX sin(Complex<T> z) { return z = sinh(Complex<T>(-z.im, z.re)), Complex<T>(z.im, -z.re); }
ACC_COMPLEX cos(Complex<T> z) { return cosh(Complex<T>(-z.im, z.re)); }
ACC_COMPLEX tan(Complex<T> z) { return z = tanh(Complex<T>(-z.im, z.re)), Complex<T>(z.im, -z.re); }

// Strides are in elements. `first` is the element at the lower bounds.
template <class T, int rank> struct View {
  T *first;
  Long lowers[rank], extents[rank], strides[rank];

  ACC_INLINE Long lower(int d) const { return lowers[d]; }
  ACC_INLINE Long extent(int d) const { return extents[d]; }
  ACC_INLINE Long stride(int d) const { return strides[d]; }
};

// gfortran's array descriptor. A `pointer`'s strides count spans, which for `p => a%x` are the size
// of `a(1)`.
template <class T, int rank, bool pointer = false> struct Descriptor {
  T *first;
  Long offset, element_size, kind, span;
  struct {
    Long stride, lower, upper;
  } dims[rank];

  ACC_INLINE Long lower(int d) const { return dims[d].lower; }
  ACC_INLINE Long extent(int d) const { return max(dims[d].upper - dims[d].lower + 1, 0LL); }
  ACC_INLINE Long stride(int d) const {
    if constexpr (pointer) {
      if (first && span > element_size && element_size > 0) {
        if (span % element_size)
          fail("A pointer's elements are not a whole number of elements apart.");
        return dims[d].stride * (span / element_size);
      }
    }
    return dims[d].stride;
  }
};

template <int rank, class T, class From> ACC_INLINE View<T, rank> view(T *first, const From &from) {
  View<T, rank> to = {first};
  for (int d = 0; d < rank; d++)
    to.lowers[d] = from.lower(d), to.extents[d] = from.extent(d), to.strides[d] = from.stride(d);
  return to;
}

template <int rank, bool pointer = false, class T, class From>
ACC_INLINE Descriptor<T, rank, pointer> descriptor(T *first, const From &from) {
  Descriptor<T, rank, pointer> to = {first, 0, sizeof(T), Long(rank) << 32, sizeof(T)};
  for (int d = 0; d < rank; d++) {
    to.dims[d] = {from.stride(d), from.lower(d), from.lower(d) + from.extent(d) - 1};
    to.offset -= from.lower(d) * from.stride(d);
  }
  return to;
}

// The same bounds over contiguous storage.
template <int rank, class T, class From>
ACC_INLINE View<T, rank> dense(T *first, const From &from) {
  View<T, rank> to = view<rank>(first, from);
  for (int d = 0; d < rank; d++) to.strides[d] = d ? to.strides[d - 1] * to.extents[d - 1] : 1;
  return to;
}

// Where the first is true of an array, the second lets the compiler load its structs in one piece.
template <int bytes, class T> ACC_INLINE bool is_aligned(T *first) {
  return Size(first) % bytes == 0;
}
template <int bytes, class T> ACC_INLINE T *aligned(T *first) {
  return (T *)__builtin_assume_aligned(first, bytes);
}
template <int bytes, class T, int rank> ACC_INLINE bool is_aligned(const View<T, rank> &view) {
  return is_aligned<bytes>(view.first);
}
template <int bytes, class T, int rank> ACC_INLINE View<T, rank> aligned(View<T, rank> view) {
  return view.first = aligned<bytes>(view.first), view;
}

// The same view, through another pointer to its first element.
template <class T, int rank> ACC_INLINE View<T, rank> moved(View<T, rank> view, T *first) {
  return view.first = first, view;
}

// `first[offset + distance]`, where that sum and the distance are known to be under 2^30 in size.
// So the offset may be worked out in 32 bits, even if its terms wrap round.
template <class T> ACC_INLINE T &near(T *first, unsigned offset, Long distance = 0) {
  return (first + int(offset))[distance];
}

// Elements in storage order.
template <class T> ACC_INLINE T &element(T *first, Long at) { return first[at]; }
template <class T, int rank> ACC_INLINE T &element(const View<T, rank> &view, Long at) {
  T *place = view.first;
  for (int d = 0; d < rank - 1; at /= view.extents[d++])
    place += at % view.extents[d] * view.strides[d];
  return place[at * view.strides[rank - 1]];
}

template <class T, Long n> struct Values {
  T at[n];
};
template <class T> ACC_INLINE auto *temporary(T &&value) { return &value; }

template <class T> struct Bits : Assignable<Bits<T>, T> {
  unsigned char *bytes;
  int first, width;

  ACC_INLINE Bits(const void *bytes, int first, int width)
      : bytes((unsigned char *)bytes), first(first), width(width) {}
  ACC_INLINE operator T() const {
    unsigned long long top = 0;
    for (int at = first; at < first + width; at++)
      top = top >> 1 | (bytes[at / 8] >> at % 8 & 1ULL) << 63;
    return T(-1) < 0 ? T(Long(top) >> (64 - width)) : T(top >> (64 - width));
  }
  ACC_INLINE T operator=(T value) {
    for (int at = first; at < first + width; at++)
      bytes[at / 8] = (bytes[at / 8] & ~(1 << at % 8)) | (Long(value) >> (at - first) & 1)
                                                             << at % 8;
    return *this;
  }
};

ACC_GLOBAL unsigned locks[1024];  // for atomics wider than the hardware's

}  // namespace acc
