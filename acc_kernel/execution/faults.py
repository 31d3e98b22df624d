"""Why a run ended badly, in one message on the user's line."""

from __future__ import annotations

import os
import re
import signal
import subprocess
from collections.abc import Iterable
from typing import NamedTuple

from ..diagnostics import NOWHERE, Diagnostic, Pos, Related
from ..source.sources import language_of_name
from ..toolchain.build import Program
from .watch import Bounds, Crash, Ending, Reason

_SIGNALS = {
    signal.SIGBUS: "Bus error: the program used memory that does not exist.",
    signal.SIGFPE: "Arithmetic fault: an integer was divided by zero, or a division overflowed.",
    signal.SIGILL: "Illegal instruction: the compiler puts one where the program does something "
    "undefined, such as a division by zero, a null pointer's use or a missing `return`.",
    signal.SIGABRT: "The program aborted.",
    signal.SIGKILL: "The program was killed, most likely because the machine ran out of memory.",
}
_SIGNALS[signal.SIGTRAP] = _SIGNALS[signal.SIGILL]
_FORTRAN_FAULT = re.compile(
    r"(?:(?:At line (?P<line>\d+) of file (?P<file>.+?)(?: \(unit = (?P<unit>-?\d+).*)?\n)?"
    r"(?:Fortran runtime|Operating system) error"
    r"|In file '.+', around line (?P<near>\d+)): (?P<text>.+)"
)
_NO_INPUT = "The program read standard input, which is empty here. Give it one with `--stdin FILE`."


class Frame(NamedTuple):
    pos: Pos
    symbol: str  # of its procedure, demangled if it is C++

    @property
    def procedure(self) -> str:
        """Its name in the source, without what the compiler adds to a symbol."""
        name = re.sub(r"(\.\w+)+$| \[clone .*", "", self.symbol)
        if language_of_name(self.pos.file) != "fortran":
            return name
        return "the main program" if name == "MAIN__" else name.split("_MOD_")[-1].removesuffix("_")


def locate(program: Program, offsets: Iterable[int]) -> dict[int, list[Pos]]:
    """The user's lines at offsets into the program: more than one where a call was inlined."""
    return {at: [f.pos for f in chain] for at, chain in frames_at(program, offsets).items()}


def frames_at(program: Program, offsets: Iterable[int], file: str = "") -> dict[int, list[Frame]]:
    """As `locate`, with each line's procedure. The offsets may be into another `file` of it."""
    command = ["addr2line", "-a", "-i", "-f", "-C", "-e", file or str(program.library)]
    # The first answer for an inlined C or Fortran procedure may name its caller, so we ask twice.
    addresses = "".join(f"{offset:x}\n" * 2 for offset in offsets)
    try:
        answer = subprocess.run(command, input=addresses.encode(), capture_output=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return {}
    frames: dict[int, list[Frame]] = {}
    chain: list[Frame] = []
    lines = iter(os.fsdecode(answer.stdout).splitlines())
    for line in lines:  # an address, or a procedure with its place on the next line
        if line.startswith("0x"):
            chain = frames[int(line, 16)] = []
        elif (match := re.match(r"(.*):(\d+)", next(lines, ""))) and int(match[2]):
            if pos := _own_place(program, match[1], int(match[2])):
                chain.append(Frame(pos, line))
    return frames


def _own_place(program: Program, path: str, line: int) -> Pos | None:
    if (file := os.path.basename(path)) in program.device_code.files:
        return program.device_code.origin(file, line)
    for name in sorted(program.sources, key=len, reverse=True):  # `lib/a.c` before `a.c`
        if path == name or path.endswith("/" + name.removeprefix("./")):
            return Pos(name, line)
    return None


def _at(program: Program, crash: Crash | None, code: str, message: str) -> Diagnostic:
    frames = crash.frames if crash else ()
    places = locate(program, frames) if frames else {}
    first, *callers = dict.fromkeys(pos for f in frames for pos in places.get(f, [])) or [NOWHERE]
    related = tuple(Related(pos, "called from here") for pos in callers[:4])
    return Diagnostic(code, "error", first, message, related=related)


def stop(program: Program, ending: Ending, reason: Reason, bounds: Bounds) -> Diagnostic:
    """We ended the run."""
    if reason == "interrupt":
        return _at(program, ending.crash, "interrupted", "The program was interrupted.")
    if reason == "time":
        what = f"ran for longer than the limit of {bounds.seconds:g} s"
    elif reason == "output":
        what = f"printed more than the limit of {bounds.output / (1 << 20):g} MiB"
    else:
        what = f"used more than the limit of {bounds.memory / (1 << 20):,.0f} MiB of host memory"
    return _at(program, ending.crash, "limit", f"The program was stopped: it {what}.")


def crash(program: Program, ending: Ending, number: int) -> Diagnostic:
    """A signal ended it."""
    message = _SIGNALS.get(signal.Signals(number) if number < 32 else signal.SIGHUP)
    last_words = ending.text("stderr")[-2000:]
    if ending.crash and ending.crash.stack_overflow:
        message = "Stack overflow: the recursion does not end, or local arrays take over 1 GiB."
    elif number == signal.SIGSEGV:
        message = "Segmentation fault: the program used memory that is not its own."
        if ending.crash and 0 <= ending.crash.address < 4096:
            message = "Segmentation fault: the program used a null or invalid pointer."
    elif number == signal.SIGABRT:
        message = _why_aborted(last_words) or message
    message = message or f"The program was ended by signal {number} ({signal.strsignal(number)})."
    return _at(program, ending.crash, "crash", message)


def _why_aborted(last_words: str) -> str | None:
    if failed := re.search(r"Assertion [`'](.*)' failed", last_words):
        return f"The assertion `{failed[1]}` failed."
    if "std::bad_alloc" in last_words:
        return "The host has no memory left for a `new`."
    if thrown := re.search(r"after throwing an instance of '(.*)'", last_words):
        return f"An exception of type `{thrown[1]}` was not caught."
    if re.search(r"(free|malloc|realloc|munmap_chunk)\(\)|double free|corrupted", last_words):
        return "The heap is damaged: a block was freed twice, or written beyond its end."
    return None


def after_exit(program: Program, ending: Ending, has_input: bool) -> Diagnostic | None:
    """It exited by itself, perhaps on the word of Fortran's library."""
    fault = _FORTRAN_FAULT.search(ending.text("stderr")[-2000:]) if ending.exit_code else None
    if fault:
        read_nothing = fault["unit"] == "5" and fault["text"] == "End of file" and not has_input
        message = _NO_INPUT if read_nothing else f"Fortran's library stopped it: {fault['text']}."
        return Diagnostic("crash", "error", _fortran_place(program, fault) or NOWHERE, message)
    if ending.input_ended and not has_input:
        return Diagnostic("input", "warning", NOWHERE, _NO_INPUT)
    return None


def _fortran_place(program: Program, fault: re.Match[str]) -> Pos | None:
    if not fault["near"]:
        return _own_place(program, fault["file"] or "", int(fault["line"] or 0))
    # In this form gfortran names the file that we gave it, and the line after the statement.
    names = [name for name in program.sources if language_of_name(name) == "fortran"]
    return Pos(names[0], int(fault["near"]) - 1) if len(names) == 1 else None


def ended_by_mpi(log: str, began: bool) -> Diagnostic:
    """No rank crashed or failed by itself, and still `mpirun` reports a failure."""
    if not began:
        return Diagnostic("toolchain", "error", NOWHERE, f"`mpirun` could not start:\n{log}")
    if "exiting improperly" in log:
        message = "A rank ended without calling both `MPI_Init` and `MPI_Finalize`."
    else:
        said = "".join(f"\n{line}" for line in re.findall(r"\*\*\* (An error.*|MPI_ERR.*)", log))
        message = f"A rank called `MPI_Abort`, or an MPI call failed.{said}"
    return Diagnostic("crash", "error", NOWHERE, message)
