"""`acc run`: the program's output on standard output, and all else on standard error."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from itertools import takewhile

from ..diagnostics import BuildError
from ..execution.listener import Listener, Stream
from ..execution.session import Session, diagnostics_of, exit_status
from ..options import OptionError, Options, describe, parse
from ..report import text
from ..report.model import DeviceInfo, Report

_USAGE = """\
usage: acc run [options] [compiler flags] SOURCE... [-- program arguments]

{options}

Compiler flags: -D -U -I -L -l -O -g -std -fopenmp, and NVIDIA's -acc, -ta, -gpu, -fast, -mp.
-Minfo prints what the compiler did with each directive."""


class Terminal(Listener):
    def data(self, stream: Stream, data: bytes) -> None:
        file = getattr(sys, stream).buffer
        file.write(data)
        file.flush()


def wants_help(words: Sequence[str]) -> bool:
    return any(word in ("-h", "--help") for word in takewhile(lambda word: word != "--", words))


def wants_colour() -> bool:
    return sys.stderr.isatty() and not os.environ.get("NO_COLOR")


def _dump(options: Options) -> int:
    from .dump import dump  # it loads the translator, which a cached run does without

    try:
        print(dump(options))
    except (BuildError, OSError, RecursionError) as error:
        report = Report(DeviceInfo(options.device or "cpu", ""))
        report.diagnostics += diagnostics_of(error)
        print(text.render(report, colour=wants_colour()).rstrip("\n"), file=sys.stderr)
        return 1
    return 0


def main(words: Sequence[str]) -> int:
    if wants_help(words):
        print(_USAGE.format(options=describe()))
        return 0
    options = parse(words)
    if not options.sources:
        raise OptionError("Name a source file. `acc run --help` lists the options.")
    if options.dump:
        return _dump(options)
    reports = Session(terminal=True).sweep(None, options, Terminal())
    for report in reports:
        if not options.sweep or exit_status(report) or report.warnings:
            shown = text.render(report, feedback=options.feedback, colour=wants_colour())
            print(shown.rstrip("\n"), file=sys.stderr)
    if options.sweep:
        print(text.render_comparison(reports).rstrip("\n"), file=sys.stderr)
    return next(filter(None, map(exit_status, reports)), 0)
