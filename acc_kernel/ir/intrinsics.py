"""The functions that every device provides, under the names that `Intrinsic` uses.

Names are generic: `sqrtf(x)` is "sqrt" of an argument cast to float. A front end casts the
arguments to the type that the function works in, and the result is converted to the node's type.
"""

# C's meaning, for float and double. Those of `SERIES` take dozens of instructions.
SERIES = frozenset(
    """acos acosh asin asinh atan atan2 atanh cbrt cos cosh erf erfc exp exp2 exp10 expm1 j0 j1
    lgamma log log10 log1p log2 pow sin sinh tan tanh tgamma y0 y1""".split()
)
REAL = SERIES | frozenset(
    """ceil copysign fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp llrint llround logb lrint
    lround nearbyint nextafter remainder rint round scalbn sqrt trunc isnan isinf isfinite
    signbit""".split()
)

# These also take complex arguments. `fabs` and `arg` then give a real; `complex(re, im)` makes one.
COMPLEX = frozenset("fabs arg conj complex sqrt exp log pow sin cos tan sinh cosh tanh".split())

# `abs`, `min` and `max` take integers or reals. `powi` has an integer exponent and any base.
# `modulo` and `sign` are Fortran's, for integers or reals. `ishft` shifts logically, to the right
# when negative. `popcount`, `clz` and `ctz` give the width for 0. `bit_cast` keeps the bytes.
# `larger` and `smaller` are C++'s `std::max` and `std::min` of reals: the first, unless the second
# is beyond it. So a NaN comes through only in the first place. `opaque` gives an unsigned integer
# back, and hides from the GPU's compiler where it came from.
NUMERIC = frozenset(
    "abs min max larger smaller powi modulo sign ishft popcount clz ctz bit_cast opaque".split()
)

# Of an `int`, as in the "C" locale.
CASES = frozenset("toupper tolower".split())

# `on_device(kind)` is `acc_on_device`. `first(view)` points to its first element, or is null.
INQUIRIES = frozenset("on_device first strlen strcmp strncmp memcmp".split())

# These write through pointers, and have no other effect. The fillers write a run of bytes through
# their first argument, and the others one number through each pointer.
FILLERS = frozenset("memcpy memmove memset strcpy".split())
WRITERS = FILLERS | {"frexp", "modf", "sincos"}

# OpenMP's, with no arguments: a team is a gang.
PLACES = frozenset(
    "omp_get_team_num omp_get_num_teams omp_get_thread_num omp_get_num_threads".split()
)

# `fail(message)` stops the program: `assert`, `abort`, `error stop`. `printf` is C's.
EFFECTS = frozenset("printf fail malloc free".split()) | PLACES

PURE = REAL | COMPLEX | NUMERIC | CASES | INQUIRIES
MOST_PRINTED = 32  # CUDA's limit on the values of one `printf`


def writes_argument(name: str, position: int) -> bool:
    return name in WRITERS and (position == 0 or name not in FILLERS)
