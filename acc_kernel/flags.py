"""Compiler flags as courses write them, for GCC and NVIDIA, sorted into `Options`.

No flag is dropped on a guess. It is obeyed (`_SAME_AS`, `_READ`, `_COMPILE`, `_JOINED`), or is
known to change no result (`_HARMLESS`), or is refused by name: with a reason if `_REFUSED` has
one, and otherwise as unknown. The parts of `-gpu=a,b` are sorted as `-gpu=a` and `-gpu=b`.
"""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence

Changes = dict[str, object]  # fields of `Options`; a tuple is appended to what is there


class OptionError(ValueError):
    """The message is for the user, as it stands."""


NO_FUSED_MULTIPLY_ADD = "-ffp-contract=off"  # among `compile_flags`; kernels obey it too

# The compiler flags that start with two dashes, as our own options do.
LONG_FLAG = re.compile(
    r"--(std=.*|c\+\+\d\d|restrict|diag_(suppress|remark|warning)(=.*)?|display_error_number"
    r"|no_exceptions|gnu_extensions)"
)

# Flags with a value, which may be attached or be the next word.
_JOINED = {
    "-D": "read_flags",
    "-U": "read_flags",
    "-I": "read_flags",
    "-isystem": "read_flags",
    "-iquote": "read_flags",
    "-include": "read_flags",
    "-L": "link_flags",
    "-l": "link_flags",
}

# The flags of one row are synonyms.
_SYNONYMS: dict[str, Changes] = {
    "-acc -fopenacc -cpp -Mpreprocess": {},
    "-fPIC -fpic -KPIC -Kpic": {},  # every object is made so
    "-fpreprocessed": {},  # CMake's, for Ninja. A second pass finds nothing to replace
    "-cuda -Mcuda": {"read_flags": ("-D_CUDA",)},
    "-nostdpar": {"stdpar": False},
    "-noacc -fno-openacc": {"device": "serial"},
    "-fno-openmp": {"openmp": False},
    "-fast -Ofast -O4": {"optimization": "-O3"},
    "-O": {"optimization": "-O2"},
    "-r8 -Mr8": {"read_flags": ("-fdefault-real-8", "-fdefault-double-8")},
    "-i8 -Mi8": {"read_flags": ("-fdefault-integer-8",)},
    "-Mbyteswapio -byteswapio": {"compile_flags": ("-fconvert=swap",)},
    "-Mcray=pointer": {"read_flags": ("-fcray-pointer",)},
    "-Mdclchk": {"read_flags": ("-fimplicit-none",)},
    "-Mrecursive": {"compile_flags": ("-frecursive",)},
    "-Mschar -fno-unsigned-char": {"read_flags": ("-fsigned-char",)},
    "-Muchar -fno-signed-char": {"read_flags": ("-funsigned-char",)},
    "-Mnofma -gpu=nofma -ffp-contract=off": {"compile_flags": (NO_FUSED_MULTIPLY_ADD,)},
    "-gpu=fastmath": {"fast_math": True},
    "-gpu=nofastmath": {"fast_math": False},
    "-gpu=managed": {"managed": True},
    "-gpu=nomanaged -gpu=separate": {"managed": False},
    # NVIDIA's compiler still takes `//` comments, which GCC does only in its own dialect.
    "-ansi -c89": {
        "read_flags": ("-std=gnu89", "-std=gnu++98", "-D__STRICT_ANSI__", "-Ulinux", "-Uunix")
    },
    "-c99": {"read_flags": ("-std=gnu99",)},
    "-c11": {"read_flags": ("-std=gnu11",)},
    "-Mfree -Mfreeform -ffree-form -Mnofixed": {"fixed_form": False},
    "-Mfixed -Mnofree -Mnofreeform -ffixed-form": {"fixed_form": True},
    "-Mextend": {"read_flags": ("-ffixed-line-length-132",)},
    "-Mnobackslash": {"read_flags": ("-fbackslash",)},
    "--no_exceptions": {"compile_flags": ("-fno-exceptions",)},
    "-Mbounds -C": {"compile_flags": ("-fcheck=bounds",)},
    "-rdynamic": {"link_flags": ("-rdynamic",)},
    "-fsanitize=undefined": dict.fromkeys(
        ("compile_flags", "link_flags"), ("-fsanitize=undefined",)
    ),
    "-pthread": {"link_flags": ("-pthread",)},
}
_SAME_AS = {flag: changes for flags, changes in _SYNONYMS.items() for flag in flags.split()}

_READ = re.compile(
    r"-std=.+|-f(default-\w+-\d+|(fixed|free)-line-length-\w+|(un)?signed-char|permissive"
    r"|cray-pointer|dollar-ok|implicit-none|(no-)?backslash|allow-argument-mismatch)"
)
_HARMLESS = re.compile(
    "|".join(
        (
            # They allow faster arithmetic that is less accurate, and demand none.
            r"-f(fast-math|unsafe-math-optimizations|astsse)|-M(no)?fp(relaxed|approx)(=.*)?",
            r"-f(finite-math-only|(associative|reciprocal)-math|no-signed-zeros|no-protect-parens)",
            r"-Knoieee|-fcx-limited-range|-mrecip(=.*)?",
            # They ask for what is done anyway.
            r"-Kieee|-[ir]4|-M(i4|r4|nor8|noi8|nosave|fma|noflushz|nodaz|nobounds|nodclchk)|-m64",
            r"--gnu_extensions|-M(no)?contiguous|-Mnodefaultunit|-Mnomain",
            r"--restrict|-Mlarge_arrays|-Mallocatable=03|-Mbackslash|-nomp|-gpu=(fma|noflushz)",
            # They tune NVIDIA's optimizer.
            r"-M(no)?(vect|unroll|inline|autoinline|ipa|prefetch|cache_align|lre|pre|frame|smart"
            r"|zerotrip|stack_arrays|nontemporal|movnt|idiom|concur|safeptr|depchk|reentrant)(=.*)?",
            r"-gpu=(maxregcount|loadcache|stacklimit|pinnedalloc|(no)?(pinned|unroll|lto|rdc|llvm"
            r"|cache|autocollapse|nvvm\d*))(:.*)?",
            # They choose the processor, the toolkit, or who offloads.
            r"-tp.*|-target=.*|-gpu=(cc[-\w]+|sm_\w+|cuda[\d.]+|[\d.]+|fermi|kepler|maxwell|pascal"
            r"|volta|turing|ampere|hopper|blackwell)|-f(offload|openacc-|openmp-targets).*",
            # They choose the kind of object, and libraries that we stand in for.
            r"-f(no-)?(lto.*|fat-lto-objects|use-linker-plugin|whole-(program|file)|PI[CE]|pi[ce])",
            r"-mcmodel=.*|-static.*|-Bstatic_(pgi|nvidia)|-(no)?nvmalloc|-(no-)?pie|-s",
            r"-acclibs|-(pgf90|fortran|c\+\+)libs|-pipe",
            # They ask for messages, listings, checks or measurements.
            r"-M(neginfo|inform|list|anno|keepasm|prof|dwarf\d|standard|chkptr|chkstk)(=.*)?",
            r"-gpu=((no)?(lineinfo|debug)|keep\w*|ptxinfo|time)|-gopt|-traceback|-pg|-v",
            r"--diag_.*|--display_error_number|-Ktrap=.*",
            r"-noswitcherror|-f(opt-info|sanitize=|profile).*",
        )
    )
)
# Parts of `-acc=` that choose how much is inferred, or how much is warned of.
_HARMLESS_FOR_ACC = "autopar noautopar strict verystrict legacy routineseq wait acc".split()
# Why a flag cannot be obeyed, and what to do instead.
_REFUSED = {
    r"-gpu=unified": "only heap memory can be shared with the device. For that, use `-gpu=managed`",
    r"-gpu=deepcopy": "name the members in data clauses, or use `-gpu=managed`",
    r"-gpu=(autocompare|redundant)": "`--verify` compares each region with a sequential run",
    r"-Msave|-fno-automatic": "write `save` in the procedures that keep values between calls",
    r"-gpu=zeroinit|-Minit-.*|-finit-.*": "give each variable its first value in the program",
    r"-M(flushz|daz)|-gpu=flushz|-mdaz-ftz": "subnormal numbers are always kept",
    r"-Mfcon|-fsingle-precision-constant": "write the constants as `1.0f`",
    r"-f(real|integer)-\d+-\w+-\d+": "use `-r8` or `-i8`, or a kind parameter",
    r"-fwrapv|-fno-strict-overflow": (
        "signed integers do not wrap around in kernels. Where they must, use unsigned ones"
    ),
    r"-Mdlines|-fd-lines-as-code": "put those lines under `#ifdef`",
    r"-f(short-(enums|wchar)|pack-(struct.*|derived))|-m(x?32|16|long-double-\d+|ms-bitfields"
    r"|align-double)|-f(sso-struct=.*|no-align-commons|(un|no-)signed-bitfields)": (
        "the host and the device would lay data out differently"
    ),
    r"-f(no-sign-zero|(wide-)?exec-charset=.*)|-Munixlogical|-mfpmath=(387|both).*": (
        "the host and the device would compute different values"
    ),
}
# GCC's flags that leave a program's meaning alone, so that only the host compiler needs them. They
# are listed because many other `-f` and `-m` flags change types, layouts or the language.
_COMPILE = re.compile(
    "|".join(
        (
            # They ask for messages, debugging information or checks.
            r"-g(\d|gdb\d?|dwarf.*)?|-w|-W[^,]+|-pedantic(-errors)?",
            r"-f(no-)?(diagnostics-.+|(max-errors|message-length)=\d+|show-column|analyzer"
            r"|backtrace|dump-.+|verbose-asm|(debug|file)-prefix-map=.+|var-tracking.*|stack-usage"
            r"|check(=.+|-array-temporaries|-new)|bounds-check|range-check|fpe-(trap|summary)=.*"
            r"|trapv|stack-(protector.*|clash-protection|check)|cf-protection(=.+)?"
            r"|sanitize[-=].+|instrument-functions|test-coverage|syntax-only|record-gcc-switches)",
            # They tune the optimizer.
            r"-f(no-)?((tree|loop|ipa|inline|unroll|sched|gcse|graphite|vect|simd|frontend|move"
            r"|modulo-sched|force-addr|split|reorder|peephole|devirtualize|early|keep-inline)[-\w=]*"
            r"|align-(functions|loops|jumps|labels)(=.+)?|(peel|unswitch|finite)-loops"
            r"|prefetch-loop-arrays|predictive-commoning|(expensive|aggressive-loop)-optimizations"
            r"|omit-frame-pointer|optimize-sibling-calls|strength-reduce|rename-registers|tracer"
            r"|web|ivopts|caller-saves|variable-expansion-in-unroller|strict-aliasing|builtin.*"
            r"|delete-null-pointer-checks|openmp-simd|external-blas|blas-matmul-limit=\d+"
            r"|repack-arrays|realloc-lhs|stack-arrays|max-(stack-var-size|array-constructor)=\d+)",
            # They keep arithmetic as it is written, or concern only `errno` and exception flags.
            r"-f(no-)?(math-errno|(trapping|rounding)-math|signaling-nans|float-store)",
            r"-fno-(fast-math|unsafe-math-optimizations|finite-math-only|cx-limited-range"
            r"|(associative|reciprocal)-math)",
            r"-f(signed-zeros|protect-parens|cx-fortran-rules|(excess-precision|fp-contract)=\w+)",
            # They concern symbols, files, or features that only host code has.
            r"-f(no-)?(common|visibility.+|(function|data)-sections|plt|semantic-interposition"
            r"|second-underscore|underscoring|gnu89-inline|(asynchronous-)?unwind-tables|ident"
            r"|exceptions|rtti|threadsafe-statics|(template|constexpr)-[-a-z]+[-=]\d+|recursive"
            r"|(convert|record-marker|max-subrecord-length|max-identifier-length|use-ld)=.+"
            r"|allow-invalid-boz|all-intrinsics|coarray=(single|none)|concepts|coroutines"
            r"|aligned-new|sized-deallocation|lax-vector-conversions)",
            # They ask for what is done anyway.
            r"-f(automatic|sign-zero|strict-overflow|no-(wrapv|f2c|short-enums))",
            # They choose the processor's instructions.
            r"-m(arch|tune|cpu|prefer-vector-width|branch-protection)=.+|-mfpmath=sse|-mieee-fp",
            r"-m(sse[\d.a]*|(no-)?(sse[34][\d.a]*|ssse3|avx[-\w.]*|fma4?|bmi2?|f16c|popcnt|lzcnt"
            r"|mmx|aes|pclmul|cx16|prefer-avx128|vzeroupper|omit-leaf-frame-pointer))",
        )
    )
)
_TARGETS = {
    "gpu": "gpu",
    "tesla": "gpu",
    "nvidia": "gpu",
    "multicore": "multicore",
    "host": "serial",
}


def read_flag(word: str, rest: Iterator[str], own_options: Sequence[str]) -> Changes:
    """What one flag sets. It takes its value from `rest` where that is a word of its own."""

    def value_after(flag: str) -> str:
        value = word[len(flag) :] or next(rest, "")
        if not value or "\0" in value:
            raise OptionError(f"`{flag}` needs a value.")
        return value

    name, _, value = word.partition("=")
    if "-" + name in own_options:
        raise OptionError(f"`{name}` needs two dashes: `-{name}`.")
    if word in _SAME_AS:
        return _SAME_AS[word]
    _refuse_with_reason(word)
    if re.fullmatch(r"-O[0-3sg]", word):
        return {"optimization": word}
    if name in ("-acc", "-ta", "-gpu"):
        return _read_target(name, value)
    if name in ("-fopenmp", "-mp", "-qopenmp"):
        return {"openmp": True}
    if name == "-stdpar":
        return {"stdpar": True, **_read_target(name, value)}
    if name == "-Minfo":
        return {"feedback": True}
    if name in ("-cudalib", "-Mcudalib"):
        return {"link_flags": tuple("-l" + library for library in value.split(",") if library)}
    if word == "-module" or word.startswith("-J"):
        return {"module_directory": value_after("-module" if word == "-module" else "-J")}
    if word.startswith("-Wl,"):
        return {"link_flags": (word,)}
    if word == "-Xlinker":
        return {"link_flags": (f"-Wl,{value_after(word)}",)}
    if re.fullmatch(r"-tp|--diag_\w+", word):
        return {"ignored": (f"{word} {value_after(word)}",)}
    if word.startswith("--c++"):
        word = f"-std=gnu++{word[5:]}"
    if name == "--std":
        word = word[1:]
    if _READ.fullmatch(word):
        return {"read_flags": (word,)}
    for flag, field in _JOINED.items():
        if word.startswith(flag):
            return {field: (flag + value_after(flag),)}
    if _HARMLESS.fullmatch(word):
        return {"ignored": (word,)}
    if _COMPILE.fullmatch(word):
        return {"compile_flags": (word,)}
    raise _unknown(word)


def _read_target(flag: str, value: str) -> Changes:
    """`-acc=multicore`, `-ta=tesla:managed,cc70`, `-gpu=mem:managed,lineinfo`."""
    changes: Changes = {}
    # A colon also gives a part its value, as in `maxregcount:64`.
    parts = re.findall(r"(?:maxregcount|loadcache|stacklimit):[^:,]*|[^:,]+", value)
    targets = [_TARGETS[part] for part in parts if part in _TARGETS]
    if flag == "-ta" and not targets:
        raise OptionError(f"`-ta={value}` names no target. Use `-ta=tesla` or `-ta=multicore`.")
    if targets:
        # A course's "GPU" is the default device, so that its flags also work without a GPU.
        changes["device"] = None if "gpu" in targets else targets[0]
    if named := [int(part[2:]) for part in parts if re.fullmatch(r"cc[0-9]{2,3}", part)]:
        changes["architecture"] = named[-1]
    harmless = []
    for part in (part for part in parts if part not in (*_TARGETS, "mem")):
        word = f"-gpu={part}"
        _refuse_with_reason(word, f"{flag}={value}")
        if word in _SAME_AS:
            changes |= _SAME_AS[word]
        elif _HARMLESS.fullmatch(word) or part in _HARMLESS_FOR_ACC:
            harmless.append(part)
        else:
            raise _unknown(part, [*_TARGETS, "managed"], f"`{part}` in `{flag}={value}`")
    if harmless:
        changes["ignored"] = (f"{flag}={','.join(harmless)}",)
    return changes


def _refuse_with_reason(word: str, written: str = "") -> None:
    for pattern, reason in _REFUSED.items():
        if re.fullmatch(pattern, word):
            raise OptionError(f"`{written or word}` is not supported: {reason}.")


def _unknown(
    word: str, known: Sequence[str] = (*_SAME_AS, "-Minfo"), what: str = ""
) -> OptionError:
    near = difflib.get_close_matches(word.partition("=")[0], known, 1, cutoff=0.82)
    hint = f"Did you mean `{near[0]}`?" if near else "Leave it out if no result depends on it."
    return OptionError(f"There is no compiler flag {what or f'`{word}`'} here. {hint}")
