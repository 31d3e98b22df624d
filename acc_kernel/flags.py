"""Compiler flags as courses write them, for GCC and NVIDIA, sorted into `Options`."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterator, Sequence

Changes = dict[str, object]  # fields of `Options`; a tuple is appended to what is there


class OptionError(ValueError):
    """The message is for the user, as it stands."""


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

_SAME_AS: dict[str, Changes] = {
    "-acc": {},
    "-fopenacc": {},
    "-cpp": {},
    "-Mpreprocess": {},
    "-noacc": {"device": "serial"},
    "-fast": {"optimization": "-O3"},
    "-Ofast": {"optimization": "-O3"},
    "-O": {"optimization": "-O2"},
    "-O4": {"optimization": "-O3"},
    "-r8": {"read_flags": ("-fdefault-real-8", "-fdefault-double-8")},
    "-i8": {"read_flags": ("-fdefault-integer-8",)},
    "-c99": {"read_flags": ("-std=gnu99",)},
    "-c11": {"read_flags": ("-std=gnu11",)},
    "-Mfree": {"fixed_form": False},
    "-Mfreeform": {"fixed_form": False},
    "-ffree-form": {"fixed_form": False},
    "-Mfixed": {"fixed_form": True},
    "-ffixed-form": {"fixed_form": True},
    "-Mextend": {"read_flags": ("-ffixed-line-length-132",)},
    "-Mbounds": {"compile_flags": ("-fcheck=bounds",)},
    "-rdynamic": {"link_flags": ("-rdynamic",)},
    "-fsanitize=undefined": dict.fromkeys(
        ("compile_flags", "link_flags"), ("-fsanitize=undefined",)
    ),
    "-pthread": {"link_flags": ("-pthread",)},
}

_READ = re.compile(
    r"-std=.+|-ansi|-f(default-\w+-\d+|(fixed|free)-line-length-\w+|(un)?signed-char|permissive"
    r"|dollar-ok|implicit-none|backslash|allow-argument-mismatch)"
)
# Flags that would change the arithmetic, the kind of object or who offloads, and those of
# NVIDIA's compilers that tune what we do not have.
_IGNORED = re.compile(
    r"-f(fast-math|unsafe-math-optimizations|offload.*|openacc-.*|openmp-targets.*|lto.*|PI[CE]"
    r"|pi[ce]|no-pi[ce]|astsse|opt-info.*)|-M[a-z].*|-K\w+|-tp.*|-m64|-mcmodel=.*|-cuda|-gopt"
    r"|-traceback|-pg|-static.*|-no-pie|-pie|-[ir]4|-acclibs|-(pgf90|fortran|c\+\+)libs|-nomp"
    r"|-noswitcherror|-pipe|-s|-stdpar.*|-target=.*|-v|-fsanitize=.*|-fprofile.*"
)
_COMPILE = re.compile(r"-g(\d|gdb\d?|dwarf.*)?|-w|-W[^,]+|-pedantic(-errors)?|-[fm][a-z][-\w=,.+]+")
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
    if re.fullmatch(r"-O[0-3sg]", word):
        return {"optimization": word}
    if name in ("-acc", "-ta", "-gpu"):
        return _read_target(name, value)
    if name in ("-fopenmp", "-mp", "-qopenmp"):
        return {"openmp": True}
    if name == "-stdpar" and (not value or "gpu" in value):  # such loops would miss device data
        raise OptionError(
            f"`{word}` is not supported: only loops in a region run on the device. "
            "Drop it, and put each `do concurrent` under `!$acc kernels`."
        )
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
    if word == "-tp":
        return {"ignored": (f"-tp {value_after(word)}",)}
    if name == "--std":
        word = word[1:]
    if _READ.fullmatch(word):
        return {"read_flags": (word,)}
    for flag, field in _JOINED.items():
        if word.startswith(flag):
            return {field: (flag + value_after(flag),)}
    if _IGNORED.fullmatch(word):
        if name != "-Minform":
            _refuse_misspelt(name, ["-Minfo", "-Mfree", "-Mfixed", "-Mbounds"])
        return {"ignored": (word,)}
    if _COMPILE.fullmatch(word):
        return {"compile_flags": (word,)}
    raise OptionError(f"There is no compiler flag `{word}`.")


def _read_target(flag: str, value: str) -> Changes:
    """`-acc=multicore`, `-ta=tesla:managed,cc70`, `-gpu=mem:managed,lineinfo`."""
    changes: Changes = {}
    parts = [part for part in re.split("[:,]", value) if part and part != "mem"]
    targets = [_TARGETS[part] for part in parts if part in _TARGETS]
    if flag == "-ta" and not targets:
        raise OptionError(f"`-ta={value}` names no target. Use `-ta=tesla` or `-ta=multicore`.")
    if targets:
        # A course's "GPU" is the default device, so that its flags also work without a GPU.
        changes["device"] = None if "gpu" in targets else targets[0]
    managed = {"managed", "unified"}.intersection(parts)
    if managed:
        changes["managed"] = True
    if named := [int(part[2:]) for part in parts if re.fullmatch(r"cc[0-9]{2,3}", part)]:
        changes["architecture"] = named[-1]
    others = [part for part in parts if part not in _TARGETS and part not in managed]
    for part in others:
        _refuse_misspelt(part, [*_TARGETS, "managed", "unified"])
    if others:
        changes["ignored"] = (f"{flag}={','.join(others)}",)
    return changes


def _refuse_misspelt(word: str, effective: Sequence[str]) -> None:
    """Unknown words of NVIDIA's are passed over, but not a slip in one that has an effect."""
    near = difflib.get_close_matches(word, effective, 1, cutoff=0.82)
    if near and not word.removeprefix("-M").startswith("no"):
        raise OptionError(f"`{word}` is not known. Did you mean `{near[0]}`?")
