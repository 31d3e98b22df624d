"""Run the host's preprocessor over C or C++, and find the directives in what it writes.

The preprocessor leaves the macros in a `#pragma` alone. So it is asked to keep the definitions in
its output, and the directives that mention one go through it a second time.

    #define N 100
    #pragma acc data copy(a[0:N])      is parsed as `data copy(a[0:100])`
"""

from __future__ import annotations

import os
import re
import subprocess
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from ...diagnostics import BuildError, Diagnostic, Pos, refuse
from ...directives.grammar import parse
from ...directives.sentinels import check_continuation, near_miss
from ...ir import Language
from ...ir.directives import DATA_CLAUSES, Directive
from .. import openmp, preprocessor
from ..request import Request
from . import preamble
from .tokens import Token, with_columns

# Read under this name, the text has no folder of its own in which to look for headers.
_INPUT = "/dev/fd/0"
_OUR_HEADERS = str(Path(__file__).parents[2] / "runtime" / "include")
_MARK = re.compile(r'\n# (\d+) "(.*)"(.*)')
_INCLUDE = re.compile(r'#[ \t]*include[ \t]*[<"]([^>"\n]+)[>"]')
_DEFINITION = re.compile(r"\n#(?:define|undef) .*")
_PRAGMA = re.compile(r"\n(#pragma[ \t]+(\w*)[ \t]*(.*))")
_ADJACENT_PRAGMAS = re.compile(r"\n#pragma.*(?:\s*\n#.*)*")  # and the line marks among them
_DIRECTIVE = re.compile(r"\n#pragma[ \t]+(?:acc|omp)\b(.*)")
# How the preprocessor writes the `π` of a name.
_ESCAPED_LETTER = re.compile(r"\\(?<!\\\\)U(0000[\da-c][\da-f]{3})")
_LONGEST_CLAUSES = 1000
_SEPARATOR = "__acc_directive__"


class Run(NamedTuple):
    """The text between two line marks. `library` text comes from a system header."""

    start: int
    end: int
    pos: Pos
    library: bool


class Pragma(NamedTuple):
    """A `#pragma` line. `directive` is None for one that is the host compiler's business."""

    start: int
    end: int
    pos: Pos
    directive: Directive | None = None
    # OpenMP's `parallel for` means something else on the device. This reads it as it would there.
    on_device: Callable[[], Directive | None] | None = None


@dataclass
class Source:
    text: str  # preprocessed
    runs: list[Run] = field(default_factory=list)
    pragmas: dict[int, Pragma] = field(default_factory=dict)  # the user's, by start, in order
    files: dict[str, str] = field(default_factory=dict)  # the user's, by name in messages
    dependencies: list[str] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)
    macros: set[str] = field(default_factory=set)  # every name that was one at some time
    unsigned_char: bool = False
    standard_inline: bool = True  # in GNU C89, a function that is only `inline` is exported

    def position(self, offset: int) -> Pos:
        run = self.runs[bisect_right(self.runs, offset, key=lambda run: run.start) - 1]
        return Pos(run.pos.file, run.pos.line + self.text.count("\n", run.start, offset))

    @cached_property
    def lines(self) -> dict[str, list[str]]:
        return {name: text.split("\n") for name, text in self.files.items()}

    def is_length(self, base: str, subscript: str, is_update: bool) -> bool:
        """No statement uses this element. An `update` must also repeat a data clause's length."""
        base, subscript = (re.sub(r"\s", "", text) for text in (base, subscript))
        users = "".join(self.text[run.start : run.end] for run in self.runs if not run.library)
        code = re.sub(r"(?m)^#.*|\s", "", users)
        directives = (p.directive for p in self.pragmas.values() if p.directive)
        lengths = {
            re.sub(r"\s", "", section.end or section.lower or "")
            for directive in directives
            for operand in directive.operands(*DATA_CLAUSES)
            for section in operand.sections
        }
        unused = f"{base}[{subscript}]" not in code
        return unused and (subscript in lengths or not is_update)

    def tokens(self, run: Run) -> list[Token]:
        """Give the tokens of a run, without the pragmas that cannot be our directives."""
        typed = self.lines.get(run.pos.file, [])
        return [
            token
            for token in with_columns(self.text, run.pos, run.start, run.end, typed)
            if token.text[0] != "#"
            or (
                (pragma := self.pragmas.get(token.start)) and (pragma.directive or pragma.on_device)
            )
        ]

    def directive(self, token: Token, on_device: bool = False) -> Directive | None:
        pragma = self.pragmas[token.start]
        return pragma.on_device() if on_device and pragma.on_device else pragma.directive


def preprocess(request: Request, language: Language) -> Source:
    """Every directive comes back parsed, and not yet bound."""
    name = request.name.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    # Without `__NO_CTYPE`, glibc's `isalpha` is a macro that reads a table of the host's.
    flags = ("-dD", "-D__NO_CTYPE", "-iquote", str(request.directory), *request.flags)

    def expand(text: str) -> str:
        done = _run(request, language, flags, text)
        if done.returncode:
            raise _failure(request, done.stderr)
        return done.stdout

    command = (*request.compiler, *flags)
    output = _with_letters("\n" + preamble.expanded(name, request.text, command, expand))
    source = Source(_DEFINITION.sub("\n", output), files={request.name: request.text})
    source.macros = set(re.findall(r"\n#define (\w+)", output))
    source.unsigned_char = "\n#define __CHAR_UNSIGNED__ " in output
    source.standard_inline = "\n#define __GNUC_STDC_INLINE__ " in output
    shared = _shared_headers(source.text, request) if language == "c++" else set()
    _read_marks(source, request, shared)
    _read_pragmas(source, iter(_expanded(output, source.macros, request, language)), language)
    return source


def _run(
    request: Request, language: Language, flags: tuple[str, ...], text: str
) -> subprocess.CompletedProcess[str]:
    command = [*request.compiler, "-E", "-w", *flags, "-x", language, _INPUT]
    return preprocessor.run(command, request.name, text)


def _with_letters(output: str) -> str:
    return _ESCAPED_LETTER.sub(lambda found: chr(int(found[1], 16)), output)


def _failure(request: Request, messages: str) -> BuildError:
    found = re.search(r"^(.+?):(\d+):(?:\d+:)? (?:fatal )?error: (.*)", messages, re.MULTILINE)
    if found:
        return refuse(Pos(found[1], int(found[2])), found[3], code="syntax")
    return refuse(Pos(request.name, 0), messages.strip(), code="syntax")


def _shared_headers(text: str, request: Request) -> set[str]:
    """The headers from `-I` that a later system header includes again, as HDF5's does MPI's.

    They belong to a library too. The C++ parser reads system headers apart, and would meet their
    definitions twice.
    """
    folders = [flag[2:] for flag in request.flags if flag.startswith("-I")]
    by_name, shared = dict[str, str](), set[str]()
    for _, path, flags in _MARK.findall(text):
        if "1" not in flags or not os.path.isfile(path) or path.startswith(_OUR_HEADERS):
            continue
        if "3" not in flags:
            by_name |= {os.path.relpath(path, folder): path for folder in folders}
        elif by_name:
            included = _INCLUDE.findall(Path(path).read_text(errors="replace"))
            others = (name for name in included if not (Path(path).parent / name).exists())
            shared |= {by_name[name] for name in others if name in by_name}
    return shared


def _read_marks(source: Source, request: Request, shared: set[str]) -> None:
    marks = list(_MARK.finditer(source.text))
    ends = [mark.start() + 1 for mark in marks[1:]] + [len(source.text)]
    known: dict[str, tuple[str, bool]] = {}
    open_files: list[str] = []
    for mark, end in zip(marks, ends, strict=True):
        line, quoted, flags = mark.groups()
        if "1" in flags:
            open_files.append(quoted)
        elif "2" in flags:
            del open_files[-1:]
        if quoted not in known:
            flags += "" if shared.isdisjoint(open_files) else " 3"
            known[quoted] = _register(source, request, quoted, flags.split())
        name, library = known[quoted]
        start = mark.end() + 1
        library = library and source.text.find("\n#pragma acc", start - 1, end) < 0
        source.runs.append(Run(start, end, Pos(name, int(line)), library))


def _register(source: Source, request: Request, quoted: str, flags: list[str]) -> tuple[str, bool]:
    """A file's name in messages, and whether it belongs to a library."""
    path = re.sub(r"\\(.)", lambda m: "\n" if m[1] == "n" else m[1], quoted)
    if "1" not in flags or path.startswith("<"):  # it was not included
        return path, path == _INPUT or (path.startswith("<") and path != request.name)
    source.dependencies.append(os.path.abspath(path))
    if "3" in flags or path.startswith(_OUR_HEADERS):
        return path, True
    name = path
    if Path(path).is_relative_to(request.directory):
        name = str(Path(request.name).parent / Path(path).relative_to(request.directory))
    source.files[name] = Path(path).read_text("utf-8-sig", "replace")
    return name, False


def _expanded(output: str, macros: set[str], request: Request, language: Language) -> list[str]:
    """What follows the sentinel of each `acc` or `omp` pragma, with its macros expanded."""
    texts = _DIRECTIVE.findall(output)
    words = set(re.findall(r"[A-Za-z_]\w*", " ".join(texts)))
    if words.isdisjoint(macros):
        return texts
    kept = re.finditer(f"{_DEFINITION.pattern}|{_DIRECTIVE.pattern}", output)
    script = "".join(m[0] if m[1] is None else f"\n{_SEPARATOR} {m[1]}" for m in kept)
    done = _run(request, language, ("-P", "-undef", "-nostdinc"), script)
    expanded = _with_letters(done.stdout).replace("\n", " ").split(_SEPARATOR)[1:]
    # Brackets that do not match make it fail. The grammar says where they are.
    return expanded if len(expanded) == len(texts) and not done.returncode else texts


def _blank_redundant_openmp(source: Source) -> set[int]:
    """Gives the offsets of the pragmas that it has blanked."""

    def written(found: re.Match[str]) -> openmp.Written:
        return openmp.Written(found[2], found[3], source.position(found.start(1)), found.start(1))

    runs = [
        [*map(written, _PRAGMA.finditer(source.text, *adjacent.span()))]
        for adjacent in _ADJACENT_PRAGMAS.finditer(source.text)
    ]
    ignored = openmp.redundant_openmp(runs, source.notes)
    source.text = _PRAGMA.sub(
        lambda found: "\n".ljust(len(found[0])) if found.start(1) in ignored else found[0],
        source.text,
    )
    return ignored


def _read_pragmas(source: Source, expansions: Iterator[str], language: Language) -> None:
    errors: list[Diagnostic] = []
    whole_text = source.text
    ignored = _blank_redundant_openmp(source) if "#pragma omp" in whole_text else set()
    offloads = "#pragma omp" in source.text and openmp.wanted(source.text)
    for run in source.runs:
        line, counted = run.pos.line, run.start
        for found in _PRAGMA.finditer(whole_text, run.start - 1, run.end):
            whole, sentinel, written = found.groups()
            text = next(expansions).strip() if sentinel in ("acc", "omp") else ""
            if run.library or found.start(1) in ignored:
                continue
            start, end = found.span(1)
            line, counted = line + source.text.count("\n", counted, start), start
            pragma = Pragma(start, end, Pos(run.pos.file, line))
            typed, last_line = _as_typed(source.lines.get(run.pos.file, []), line)
            if sentinel == "acc" or (sentinel == "omp" and offloads):
                # Columns hold only if the text is what the user typed.
                pos = pragma.pos._replace(column=typed.find(text, typed.find(sentinel) + 3) + 1)
                read = partial(
                    parse, text, pos, language, source.notes, last_line=last_line, written=written
                )
                if sentinel == "omp":
                    read = partial(read, openmp=True)
                    pragma = pragma._replace(on_device=cache(partial(read, on_device=True)))
                try:
                    pragma = pragma._replace(directive=read())
                    if sentinel == "acc":
                        following = source.text[end + 1 : end + _LONGEST_CLAUSES].lstrip("\n")
                        check_continuation(text, following.partition("\n")[0], pos, language)
                except BuildError as error:
                    errors += error.diagnostics
            else:
                hint = near_miss(typed if "pragma" in typed else whole, pragma.pos, language)
                source.notes += [hint] if hint else []
            source.pragmas[start] = pragma
    if errors:
        raise BuildError(*errors)


def _as_typed(lines: list[str], line: int) -> tuple[str, int]:
    """A line of the user's file, and the number of the last line that continues it."""
    if not 0 < line <= len(lines):
        return "", line
    last = line
    while last < len(lines) and lines[last - 1].rstrip().endswith("\\"):
        last += 1
    return lines[line - 1], last
