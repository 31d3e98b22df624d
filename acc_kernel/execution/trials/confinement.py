"""The proof that running a program changes nothing outside itself, and needs nothing from there.

A program reaches the system only through the functions that it imports. So it is confined if each
of its undefined symbols is in the lists below; one that we do not know counts against it. This
guards against accidents, such as a results file that is written twice. It is no sandbox.

Fortran's `write(10, *)` makes a file with no `open`, through the routines that `print` uses. That
is one reason why a trial runs in a scratch folder, which `stand_ins` sends its files to.
"""

from __future__ import annotations

import re

from ...toolchain.build import Program

_MATHEMATICS = """a?(sin|cos|tan)h? atan2 sincos exp(2|10|m1)? log(2|10|1p|b)? ilogb pow sqrt cbrt
    hypot erfc? [lt]gamma [jy][01n] fabs fmod remainder remquo fma fmax fmin fdim floor ceil trunc
    l{0,2}(round|rint) nearbyint frexp ldexp modf scalbl?n next(after|toward) copysign nan
    c(abs|arg|exp|log|pow|sqrt|proj|a?(sin|cos|tan)h?)"""
_C_LIBRARY = """(m|c|re|aligned_|v)alloc (posix_)?memalign free mem(cpy|move|set|cmp|chr) bzero
    mmap(64)? munmap mprotect madvise getpagesize
    st[rp]n?(len|cpy|cat|cmp|casecmp|dup) str(r?chr|str|c?spn|tok|error) strto(u?ll?|l?d|f)
    ato(i|f|ll?) (is|to)(upper|lower) is(alnum|alpha|blank|cntrl|x?digit|graph|print|punct|space)
    l{0,2}(abs|div) qsort bsearch s?rand(om)? rand_r [sdelm]rand48 getenv setlocale
    getopt(_long)? opt(arg|ind|err|opt) v?(f|s|sn)?printf v?[sf]scanf f?puts f?putc putchar
    fwrite fread (f|un)?getc fgets getline feof ferror
    fflush perror setv?buf stdout stderr (_|quick_)?exit atexit abort
    time clock clock_get(time|res) gettimeofday timespec_get difftime getrusage times sysconf
    (u|nano)?sleep fe(clear|test|raise|enable)except fe[gs]etround
    pthread_(create|join|self|once|mutex_\\w+|cond_\\w+|barrier_\\w+)"""
_FORTRAN_LIBRARY = """st_(write|read)(_done)? st_(flush|set_nml_var\\w*) transfer_\\w+
    set_(args|options) (runtime|os|generate)_error(_at)? (error_)?stop_\\w+ exit_i. abort
    (compare|concat|select)_string string_\\w+ adjust[lr] internal_(un)?pack associated size[01]
    is_(extension_of|contiguous0) [ms]?(sum|product|(max|min|find)(val|loc)[012]?)_\\w+
    (any|all|count|norm2|parity|matmul|reshape|spread|(un)?pack|[ce]o?shift|pow|ishftc|bessel)\\w*
    a?random_\\w+ [is]?rand cpu_time_\\w+ system_clock_\\w+ date_and_time [de]time\\w* second\\w*
    iargc get(arg|env|_command|_environment_variable)\\w* flush_i. selected_\\w+ ieee_\\w+"""
# What compilers add by themselves, and the runtimes of OpenACC, OpenMP and NVTX.
_SUPPORT = """__(cxa|gxx|tsan|atomic|ctype|ieee|stack_chk|pthread_key|emutls)_\\w+
    __(gmon_start__|assert_fail|errno_location|tls_get_addr|libc_single_threaded|dynamic_cast)
    __[a-z]+[sdxt][ifc][234]? __(fpclassify|isnan|isinf|signbit|finite)[fl]?
    acc_(?!rt_share)\\w+ (GOMP|omp|_ITM|_Unwind)_\\w+ nvtx\\w+"""


def _any_of(patterns: str) -> str:
    return f"(?:{'|'.join(patterns.split())})"


_HARMLESS = re.compile(
    "|".join(
        [
            r"(_ZGV[a-z][NM]\d+v+_)?" + _any_of(_MATHEMATICS) + "[fl]?",  # on vectors too
            f"(__isoc\\d\\d_|__)?{_any_of(_C_LIBRARY)}(_chk)?",
            "_gfortran_" + _any_of(_FORTRAN_LIBRARY),
            _any_of(_SUPPORT),
            # Mangled names: `new` and `delete`, and what is in `std` or the C++ ABI.
            r"_Z(n[wa]|d[la])\w+|_Z(T[VIST]|GV)?(NK?)?(S[tabsiod]|10__cxxabiv1|9__gnu_cxx)\w*",
            r"_ZTIP?K?[a-z]",
        ]
    )
)
# These name what an import does, and overrule the list above: C++ has its files in `std` too.
_EFFECTS = {
    "uses files": r"f?open(64)?|_gfortran_st_(open|close|rewind|backspace|endfile|inquire)"
    r"|_Z.*(fstream|filebuf|basic_file|filesystem).*",
    "shares variables with Python": r"acc_rt_share",
    "uses MPI": r"(?i)[op]?mpi_.*",
    "calls a CUDA library": r"cu(da|blas|fft|rand|sparse|solver)\w+",
}
# These reach files only through the functions of runtime/runner/stand_ins.c.
_STOOD_IN_FOR = re.compile(
    r"fopen(64)?|fclose|f(seek|tell)o?(64)?|rewind|clearerr|remove"
    r"|_gfortran_st_(open|close|rewind|backspace|endfile)"
    r"|_Z(?!.*filesystem)(T[VIST]|NK?)?St.*(fstream|filebuf|basic_file).*"
)
# Without one of these, or a way to open a file, `fgets` and its like have no stream to read.
_INPUT = re.compile(r"stdin|(__isoc\d\d_)?v?scanf|getchar|_ZSt\dw?cin")
# Benchmarks read the clock, or stop the optimiser, with one of these instructions or with none.
_INERT = r'[\s\w]*\(\s*"\s*(?i:rdtscp?|cpuid|[lms]fence|pause|nop)?\s*"\s*[:)]'
_ASSEMBLY = re.compile(rf"\b(__)?asm(__)?\b(?!{_INERT})")


def uses_files(program: Program) -> bool:
    return any(re.fullmatch(_EFFECTS["uses files"], name) for name in program.imports)


def outside_effect(
    program: Program, input_is_known: bool, has_stand_ins: bool = False
) -> str | None:
    """Why the program may not be run unasked, as in "it uses files"; None if it may.

    `input_is_known` says that its standard input is a file, or empty, and so can be given again.
    """
    imports = [n for n in program.imports if not (has_stand_ins and _STOOD_IN_FOR.fullmatch(n))]
    for effect, pattern in _EFFECTS.items():
        if any(re.fullmatch(pattern, name) for name in imports):
            return f"it {effect}"
    for name in imports:
        if _INPUT.fullmatch(name):
            if not input_is_known:
                return "it reads its input"
        elif not _HARMLESS.fullmatch(name):
            return f"it calls `{name}`"
    return "it has inline assembly" if has_assembly(program) else None


def is_confined(name: str) -> bool:
    """Whether this import is one of those above. C++'s files and standard input count as such."""
    return bool(_HARMLESS.fullmatch(name) or _INPUT.fullmatch(name))


def has_assembly(program: Program) -> bool:
    """With it, a program can call the system without importing anything."""
    return any(_ASSEMBLY.search(text) for text in program.sources.values())
