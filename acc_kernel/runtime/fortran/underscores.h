#pragma once

// gfortran calls the external procedure `a_b` as `a_b_`, as `a_b` under -fno-underscoring, and as
// `a_b__` under -fsecond-underscore. This gives a function that is defined as `a_b_` the other
// names.
#define WITH_ANY_UNDERSCORES(name)                                   \
  extern __typeof__(name##_) name __attribute__((alias(#name "_"))); \
  extern __typeof__(name##_) name##__ __attribute__((alias(#name "_")));
