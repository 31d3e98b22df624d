"""How host code is built under `--check`, so that the runtime sees its accesses."""

from __future__ import annotations

from ..options import Options

# acc_watch_host.h has a wrapper for each.
_C_LIBRARY = ("memcpy", "memmove", "memset", "fread", "fwrite")
_PRINTED = ("real", "integer", "logical", "array")


def _is_watched(options: Options) -> bool:
    return options.check == "all" and options.device != "serial"


def compile_flags(options: Options, fortran: bool) -> tuple[str, ...]:
    """The sanitizer's calls go to runtime/src/checks/host_accesses.cpp."""
    if not _is_watched(options) or any("sanitize" in flag for flag in options.compile_flags):
        return ()
    calls = (f"-fno-builtin-{name}" for name in _C_LIBRARY if not fortran)
    return "-fsanitize=thread", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", *calls


def link_flags(options: Options, fortran: bool) -> list[str]:
    names = [*_C_LIBRARY, *(f"_gfortran_transfer_{kind}_write" for kind in _PRINTED if fortran)]
    return [f"-Wl,--wrap={name}" for name in names] if _is_watched(options) else []
