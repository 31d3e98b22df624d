"""`acc port`, and what `%acc port` shares with it."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ..execution.session import exit_status
from ..options import OptionError, Options
from ..port import text
from ..port.porting import Port, Wishes, port
from ..report.text import render_diagnostics, safe
from ..source.sources import Source
from . import assess
from .run import wants_colour, wants_help

_USAGE = """\
usage: acc port [options] [compiler flags] SOURCE... -o PATH [-- program arguments]

Adds OpenACC directives to a serial program, in steps. Each is run, compared with the serial output
and timed. The result goes to PATH: a file, or a folder if there are several sources.

  -o PATH               where the result goes; never over a source
  --keep-slow           keep steps that are right, even if they do not pay at this size
  --tolerance NUMBER    by how much, relatively, real numbers may differ (1e-6; 1e-4 for floats)
  --device gpu|cpu      gpu if one works, else cpu
  --scratch             run a program that uses files, in an empty folder
  --copy FILE           as --scratch, with a copy of this file or folder there
  --stdin FILE          the program's standard input
  --timeout SECONDS     the longest that one run may take
  --lang c|c++|fortran  else taken from the name or the text"""


class Asked(NamedTuple):
    options: Options
    wishes: Wishes
    output: str | None


def read(words: Sequence[str], earlier: Sequence[str] = ()) -> Asked:
    """`earlier` are the options of a notebook and of its cell, which `words` overrule."""
    common: list[str] = []
    values: dict[str, str] = {}
    rest = iter(words)
    for word in rest:
        name, equals, attached = word.partition("=")
        if word == "--":
            common += [word, *rest]
        elif word == "--keep-slow":
            values[word] = word
        elif name == "--tolerance" or word == "-o":
            values[name] = attached if equals else next(rest, "")
            if not values[name]:
                raise OptionError(f"`{name}` needs a value.")
        else:
            common.append(word)
    options, scratch, copies = assess.read(common, earlier, "port")
    if options.managed or options.device in ("serial", "multicore"):
        raise OptionError(
            "A port moves its own data, so it takes `--device gpu` or `cpu`, and no `--managed`."
        )
    tolerance = _tolerance(values["--tolerance"]) if "--tolerance" in values else None
    return Asked(
        options, Wishes(scratch, copies, tolerance, "--keep-slow" in values), values.get("-o")
    )


def _tolerance(word: str) -> float:
    try:
        if 0 <= float(word) < 1:
            return float(word)
    except ValueError:
        pass
    raise OptionError(
        f"`--tolerance` takes a number from 0 to under 1, such as 1e-4; not `{word}`."
    )


def show(asked: Asked, cell: str | None = None, named: Mapping[str, Source] = {}) -> Port:
    """Ports the program, prints the steps, and writes the result if a path was given."""
    if asked.output:
        given = (*asked.options.sources, *asked.wishes.copies, asked.options.stdin or "")
        _targets(asked.output, asked.options.sources or ["cell"], given)
    result = port(asked.options, asked.wishes, text=cell, named=named, progress=_progress)
    _progress("")
    report = result.report
    sys.stderr.write(render_diagnostics(report.diagnostics, report.sources, colour=wants_colour()))
    if shown := text.render(result):
        print(shown)
    if asked.output and result.device:
        _write(result, asked.output)
    return result


def _progress(doing: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\x1b[K{doing}", end="", file=sys.stderr, flush=True)


def _targets(path: str, names: Sequence[str], inputs: Iterable[str]) -> dict[str, Path]:
    """Where each source goes. Raises OptionError if that is over one of the `inputs`."""
    if len(names) == 1 and not (os.path.isdir(path) or path.endswith(os.sep)):
        targets = {names[0]: Path(path)}
    elif os.path.isfile(path):
        raise OptionError(f"Several sources go into a folder, and `{path}` is a file.")
    else:
        top = os.path.commonpath([os.path.dirname(os.path.abspath(name)) for name in names])
        targets = {name: Path(path, os.path.relpath(name, top)) for name in names}
    existing = [name for name in inputs if os.path.exists(name)]
    for target in (each for each in targets.values() if each.exists()):
        around = [target, *target.resolve().parents]  # `--copy` may name a folder
        if same := next((n for n in existing for each in around if each.samefile(n)), None):
            raise OptionError(
                f"`-o {path}` would write over `{same}`, which the program is made of or reads."
            )
    return targets


def _write(result: Port, path: str) -> None:
    texts = result.texts_after(len(result.steps))
    targets = _targets(path, list(texts), result.inputs)
    try:
        for name, target in targets.items():
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(texts[name], encoding="utf-8", errors="surrogateescape")
    except OSError as error:
        raise OptionError(
            f"`{error.filename or path}` cannot be written: {error.strerror}."
        ) from None
    print(safe(f"The {'result' if result.steps else 'unchanged program'} is in {path}."))


def main(words: Sequence[str]) -> int:
    if wants_help(words):
        print(_USAGE)
        return 0
    asked = read(words)
    if not asked.options.sources:
        raise OptionError("Name a source file. `acc port --help` lists the options.")
    if not asked.output:
        raise OptionError("Say where the result goes: `-o PATH`.")
    return exit_status(show(asked).report)
