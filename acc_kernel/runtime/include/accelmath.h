/* NVIDIA's compilers once needed this for maths in regions. Here the standard header serves. */
#ifdef __cplusplus
/* Unlike <math.h>, this leaves a program free to define its own `round(float)`. */
#include <cmath>
using std::abs;
using std::fpclassify;
using std::isfinite;
using std::isinf;
using std::isnan;
using std::isnormal;
using std::signbit;
#else
#include <math.h>
#endif

/* CUDA's additions to it. */
#define rsqrt(x) (1.0 / __builtin_sqrt(x))
#define rsqrtf(x) (1.0f / __builtin_sqrtf(x))
