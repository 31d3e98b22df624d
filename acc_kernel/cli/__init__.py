"""The `acc` command. Each subcommand is a module with `main(words) -> int`, imported when used."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence

from .. import __version__
from ..flags import OptionError

_COMMANDS = {
    "run": "build and run a program, and report on it",
    "assess": "find a serial program's costly loops, and which of them can be parallel",
    "profile": "run a program that `acc cc` has built, and report on it",
    "port": "add directives to a serial program, in steps that are each run and timed",
    "cc": "compile and link, as the compiler of a Makefile",
    "lab": "open JupyterLab on a copy of the tutorials",
    "grade": "run learners' notebooks against their checks, and write one table",
    "doctor": "check the compilers, the GPU and the Jupyter kernel",
    "explain": "say what a diagnostic's code means",
    "install-kernel": "make the OpenACC kernel known to a Jupyter in another environment",
    "install-compilers": "make nvc, nvfortran, pgcc and the like run `acc cc`",
}


def dispatch(words: Sequence[str]) -> int:
    name = words[0] if words else ""
    if name == "--version":
        print(f"acc-kernel {__version__}")
        return 0
    if name not in _COMMANDS:
        asked = name in ("-h", "--help", "help")
        rows = "".join(f"\n  {command:<19}{purpose}" for command, purpose in _COMMANDS.items())
        usage = f"usage: acc COMMAND [--help] ...\n{rows}"
        print(usage, file=sys.stdout if asked else sys.stderr)
        return 0 if asked else 2
    command = importlib.import_module("." + name.replace("-", "_"), __name__)
    try:
        return int(command.main(words[1:]))
    except OptionError as error:
        print(f"acc {name}: {error}", file=sys.stderr)
        return 2


def main() -> None:
    gc.set_threshold(200_000)  # a short life, mostly spent building trees that stay alive
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that compilers end with us
    try:
        status = dispatch(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        status = 128 + signal.SIGPIPE
    sys.stderr.flush()
    os._exit(status)  # tearing the interpreter down takes as long as a small program's run
