"""What a front end is given. Each language's package has `translate(Request) -> Unit`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import Pos

OPENACC_VERSION = 202506


@dataclass(frozen=True)
class Request:
    """A front end raises BuildError for what it cannot read or translate.

    It may assume valid host code: when it fails, the build asks the host compiler first, and shows
    that compiler's errors if there are any.
    """

    name: str  # the file's name in messages
    text: str  # decoded, with "\n" line ends; line 1 is the user's line 1
    directory: Path  # where `#include "x"` and `include 'x'` look first
    compiler: tuple[str, ...]  # the host compiler for this language
    flags: tuple[str, ...]  # -D -U -I -std -fopenmp and the like, with our headers and _OPENACC
    symbol_prefix: str  # starts every symbol that the glue defines or calls; unique in the program
    module_directory: Path  # where Fortran modules, and our summaries of them, are written
    cache_directory: Path  # for what a front end keeps between builds
    fixed_form: bool = False
    stdpar: bool = False  # the language's own parallel loops are to run on the device
    shares_memory: bool = False  # the device can follow pointers into the host's heap
    all_outlines: bool = False  # every procedure gets one, also those that no directive bears on


class LoopSpan(NamedTuple):
    """The lines of a loop in the host's code, which is not lowered to find them."""

    pos: Pos
    last_line: int
    may_count: bool  # it is a `for`, or a `do` with a variable

    def holds(self, pos: Pos) -> bool:
        return pos.file == self.pos.file and self.pos.line <= pos.line <= self.last_line
