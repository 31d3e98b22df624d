"""`acc assess`, and what `%acc assess` shares with it."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..assess import text
from ..assess.assessment import assess
from ..execution.session import exit_status
from ..options import OptionError, Options, parse
from ..report.model import Report
from ..report.text import render_diagnostics
from ..source.sources import Source
from .run import wants_colour, wants_help

_USAGE = """\
usage: acc assess [options] [compiler flags] SOURCE... [-- program arguments]

Runs the program once, serially, and lists its loops by their share of the time. Each gets a
verdict, the directive to write, and the most that the whole program could gain.

  --scratch             run a program that uses files, in an empty folder
  --copy FILE           as --scratch, with a copy of this file or folder there
  --stdin FILE          the program's standard input
  --timeout SECONDS     stop the program after this long, and assess that part
  --lang c|c++|fortran  else taken from the name or the text"""
# One serial run gives text. Of `acc run`'s options, these would ask for more.
_UNSUPPORTED = ("sweep", "mpi", "share", "verify", "dump", "json", "html", "trace", "result")


class Asked(NamedTuple):
    options: Options
    scratch: bool
    copies: list[str]


def read(words: Sequence[str], earlier: Sequence[str] = (), command: str = "assess") -> Asked:
    """`earlier` are the options of a notebook and of its cell, which `words` overrule."""
    common, copies, scratch = [], [], False
    rest = iter(words)
    for word in rest:
        if word == "--":
            common += [word, *rest]
        elif word == "--scratch":
            scratch = True
        elif word.partition("=")[0] == "--copy":
            copies.append(word.partition("=")[2] if "=" in word else next(rest, ""))
            if not copies[-1]:
                raise OptionError("`--copy` needs a value: `--copy FILE`.")
        else:
            common.append(word)
    options = parse(common)
    for name in _UNSUPPORTED:
        if getattr(options, name):
            raise OptionError(f"`--{name}` does not go with `{command}`, which takes a serial run.")
    if earlier:
        before = parse(earlier, cell=True)
        if before.share or before.mpi:
            raise OptionError(f"A cell with `--share` or `--mpi` cannot be {command}ed.")
        flags = earlier[: earlier.index("--")] if "--" in earlier else earlier
        arguments = options.arguments or before.arguments
        options = dataclasses.replace(parse([*flags, *common], cell=True), arguments=arguments)
    return Asked(options, scratch or bool(copies), copies)


def show(asked: Asked, cell: str | None = None, named: Mapping[str, Source] = {}) -> Report:
    """Prints the assessment, and gives the report of its run."""
    options, scratch, copies = asked
    assessment = assess(options, text=cell, named=named, scratch=scratch, copies=copies)
    report = assessment.report
    sys.stderr.write(render_diagnostics(report.diagnostics, report.sources, colour=wants_colour()))
    if shown := text.render(assessment):
        print(shown)
    return report


def main(words: Sequence[str]) -> int:
    if wants_help(words):
        print(_USAGE)
        return 0
    asked = read(words)
    if not asked.options.sources:
        raise OptionError("Name a source file. `acc assess --help` lists the options.")
    return exit_status(show(asked))
