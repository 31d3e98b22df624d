"""How host code is built under `--check`, so that the runtime sees its accesses."""

from __future__ import annotations

from collections.abc import Collection

from ..options import Options
from ..settings import Language

# acc_watch_host.h has a wrapper for each. GCC must not expand the first few in place.
_MEMORY = ("memcpy", "memmove", "memset", "memcmp", "fread", "fwrite")
_STRINGS = ("strlen", "strcmp", "strcpy", "puts", "fputs", "printf", "fprintf")
_FORTIFIED = ("__printf_chk", "__fprintf_chk")
_PRINTED = ("real", "integer", "logical", "complex", "character", "array")
_OF_LANGUAGE = {
    "fortran": [f"_gfortran_transfer_{kind}_write" for kind in _PRINTED],
    "c++": [
        "_ZSt16__ostream_insertIcSt11char_traitsIcEERSt13basic_ostreamIT_T0_ES6_PKS3_l",
        "_ZStlsISt11char_traitsIcEERSt13basic_ostreamIcT_ES5_PKc",
        "_ZStlsIcSt11char_traitsIcESaIcEERSt13basic_ostreamIT_T0_ES7_RKNSt7__cxx1112basic_string"
        "IS4_S5_T1_EE",
        "_ZStlsIfcSt11char_traitsIcEERSt13basic_ostreamIT0_T1_ES6_RKSt7complexIT_E",
        "_ZStlsIdcSt11char_traitsIcEERSt13basic_ostreamIT0_T1_ES6_RKSt7complexIT_E",
    ],
}


def _is_watched(options: Options) -> bool:
    return options.check == "all" and options.device != "serial"


def compile_flags(options: Options, fortran: bool) -> tuple[str, ...]:
    """The sanitizer's calls go to runtime/src/checks/host_accesses.cpp."""
    if not _is_watched(options) or any("sanitize" in flag for flag in options.compile_flags):
        return ()
    calls = (f"-fno-builtin-{name}" for name in _MEMORY if not fortran)
    return "-fsanitize=thread", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", *calls


def link_flags(options: Options, languages: Collection[Language]) -> list[str]:
    names = [*_MEMORY, *_STRINGS, *_FORTIFIED]
    names += [
        name for language, own in _OF_LANGUAGE.items() if language in languages for name in own
    ]
    return [f"-Wl,--wrap={name}" for name in names] if _is_watched(options) else []
