"""The one option parser behind `%%acc`, `acc run`, `acc cc` and `acc_kernel.run`.

Words that start with `--` are ours. Words that start with one `-` are compiler flags, which
`flags.py` sorts. Other words are files, and what follows a bare `--` goes to the program.
"""

from __future__ import annotations

import dataclasses
import difflib
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from .flags import LONG_FLAG, OptionError, read_flag

__all__ = ["OptionError", "Options", "describe", "from_keywords", "parse"]


@dataclass(frozen=True)
class Options:
    lang: Literal["c", "c++", "fortran"] | None = None
    device: Literal["gpu", "cpu", "multicore", "serial"] | None = None
    managed: bool = False
    strict: bool = False
    check: Literal["none", "default", "all"] = "default"
    verify: bool = False
    sweep: tuple[tuple[str, tuple[str, ...]], ...] = ()  # each macro with its values
    timeout: float | None = None
    mpi: int | None = None
    stdin: str | None = None
    json: str | None = None
    html: str | None = None
    trace: str | None = None
    dump: Literal["ir", "schedule"] | None = None
    name: str | None = None
    share: tuple[str, ...] = ()
    label: str = ""
    result: str | None = None
    sources: tuple[str, ...] = ()  # source files, objects and archives
    arguments: tuple[str, ...] = ()  # the program's

    optimization: str = "-O2"
    read_flags: tuple[str, ...] = ()  # they change what the text means: -D, -I, -std, ...
    compile_flags: tuple[str, ...] = ()  # only the host compiler needs them: -g, -Wall, ...
    link_flags: tuple[str, ...] = ()
    architecture: int | None = None  # -gpu=cc90: for `acc cc --device gpu` where no GPU is
    shared: bool = False  # only for `acc cc`: the output is a shared library
    fast_math: bool = False  # -gpu=fastmath
    openmp: bool = False
    stdpar: bool = False  # `do concurrent` runs on the device
    feedback: bool = False  # -Minfo
    fixed_form: bool | None = None
    module_directory: str | None = None
    ignored: tuple[str, ...] = ()  # flags that have no effect here

    def for_build(self) -> Options:
        """Without what only the run and its report depend on."""
        files: dict[str, Any] = dict.fromkeys(("stdin", "json", "html", "trace", "result"))
        rest: dict[str, Any] = {"timeout": None, "label": "", "arguments": (), "ignored": ()}
        return dataclasses.replace(self, **files, **rest, feedback=False, mpi=self.mpi and 1)

    def for_sweep(self, settings: Sequence[str]) -> Options:
        """The options of one run of a sweep, given its `NAME=VALUE` words."""
        mark = "".join("-" + re.sub(r"[^\w.=+]", "_", setting) for setting in settings)
        paths = {"json": self.json, "html": self.html, "trace": self.trace}
        files: dict[str, Any] = {k: mark.join(os.path.splitext(p)) for k, p in paths.items() if p}
        flags = (*self.read_flags, *(f"-D{setting}" for setting in settings))
        label = " ".join(filter(None, (self.label, *settings)))
        return dataclasses.replace(self, **files, read_flags=flags, label=label, sweep=())


def _one_of(*choices: str, **aliases: str) -> tuple[str, Callable[[str], str]]:
    """The `value` and the `convert` of an option that takes one of these words."""

    def convert(word: str) -> str:
        word = aliases.get(word.lower(), word.lower())
        if word not in choices:
            raise ValueError("one of " + ", ".join(choices))
        return word

    return "|".join(choices), convert


def _seconds(word: str) -> float:
    if not re.fullmatch(r"[0-9]*\.?[0-9]+(e-?[0-9]+)?", word) or not 0 < float(word) < math.inf:
        raise ValueError("a positive number of seconds, such as 2.5")
    return float(word)


def _ranks(word: str) -> int:
    if not re.fullmatch(r"[0-9]{1,3}", word) or int(word) == 0:
        raise ValueError("a number of ranks from 1 to 999")
    return int(word)


def _identifier(word: str) -> str:
    if not word.isidentifier():
        raise ValueError("the name of a variable")
    return word


def _identifiers(word: str) -> tuple[str, ...]:
    return tuple(_identifier(name.strip()) for name in word.rstrip(",").split(","))


def _sweep(word: str) -> tuple[tuple[str, tuple[str, ...]]]:
    macro, _, values = word.partition("=")
    if not macro.isidentifier() or not all(values.split(",")):
        raise ValueError("a macro and its values, such as N=64,128,256")
    return ((macro, tuple(values.split(","))),)


def _file_name(word: str) -> str:
    if not re.fullmatch(r'[^/"\\\x00-\x1f]{1,200}', word) or word in (".", ".."):
        raise ValueError("a file name without a folder, such as laplace.h")
    return word


def _output_file(word: str) -> str:
    """In `--json main.c util.c`, the value was forgotten, and a source would be lost."""
    if re.search(r"(?i)\.(c|h|[ch](pp|xx|\+\+)|cc|hh|cp|cu|inc|f(or|tn|\d\d)?)$", word):
        raise ValueError("a file to overwrite that is not named like a source")
    return word


class _Option(NamedTuple):
    field: str
    help: str
    value: str = ""  # what the value is called in the help; empty for a switch
    convert: Callable[[str], object] = str
    setting: object = True  # of a switch
    only: Literal["notebook cells", "`acc run`", None] = None  # where it may be given

    def applies(self, cell: bool) -> bool:
        return self.only is None or cell == (self.only == "notebook cells")


_LANGUAGE = _one_of("c", "c++", "fortran", cpp="c++", cxx="c++", f90="fortran", f="fortran")
_DEVICE = _one_of("gpu", "cpu", "multicore", "serial")
_STAGE = _one_of("ir", "schedule")
_LISTS = ("--share", "--sweep")
_OPTIONS = {
    "--lang": _Option("lang", "else taken from the name or the text", *_LANGUAGE),
    "--device": _Option("device", "gpu if one works, else cpu", *_DEVICE),
    "--managed": _Option("managed", "heap memory is managed: data clauses are optional"),
    "--strict": _Option("strict", "infer only what the specification implies"),
    "--check": _Option("check", "every run-time check", setting="all"),
    "--no-check": _Option("check", "no run-time checks", setting="none"),
    "--verify": _Option("verify", "compare each region with a sequential run"),
    "--sweep": _Option("sweep", "run once for each value of a macro", "NAME=A,B,C", _sweep),
    "--timeout": _Option("timeout", "stop the program after this long", "SECONDS", _seconds),
    "--mpi": _Option("mpi", "run N ranks", "N", _ranks),
    "--stdin": _Option("stdin", "the program's standard input", "FILE"),
    "--json": _Option("json", "write the report", "FILE", _output_file),
    "--html": _Option("html", "write the report as a page that stands alone", "FILE", _output_file),
    "--trace": _Option("trace", "write a trace for Perfetto", "FILE", _output_file),
    "--dump": _Option("dump", "print a stage, and do not run", *_STAGE, only="`acc run`"),
    "--name": _Option(
        "name", "keep the cell for later cells", "FILE", _file_name, only="notebook cells"
    ),
    "--share": _Option(
        "share", "Python variables of the cell", "A,B", _identifiers, only="notebook cells"
    ),
    "--label": _Option("label", "the run's name in comparisons", "TEXT", only="notebook cells"),
    "--result": _Option(
        "result", "gets the run's Report", "VAR", _identifier, only="notebook cells"
    ),
}


def parse(words: Iterable[str], cell: bool = False) -> Options:
    """Where an option is repeated the last one wins, so defaults go first. Raises OptionError."""
    values: dict[str, Any] = {}
    rest = iter(_with_whole_lists(words))
    for word in rest:
        if "\0" in word:
            raise OptionError("An option cannot contain a null character.")
        if word == "--":
            changes: dict[str, Any] = {"arguments": tuple(rest)}
        elif word.startswith("--") and not LONG_FLAG.fullmatch(word):
            changes = _read_option(word, rest, cell)
        elif word.startswith("-"):
            changes = read_flag(word, rest, own_options=list(_OPTIONS))
            if changes.get("device") is None and values.get("device") in ("gpu", "cpu"):
                changes = {**changes, "device": values["device"]}  # `-acc=gpu` means either
        elif word.startswith(("\N{EN DASH}", "\N{EM DASH}", "\N{MINUS SIGN}")):
            raise OptionError(f"`{word}` starts with a typographic dash. Type `-` or `--`.")
        else:
            changes = {"sources": (word,)}
        for field, value in changes.items():
            values[field] = values.get(field, ()) + value if isinstance(value, tuple) else value
    if values.get("stdpar") and values.get("device") not in ("multicore", "serial"):
        values.setdefault("managed", True)  # as with NVIDIA's compiler, unless -gpu=mem:separate
    values["sweep"] = tuple(dict(values.get("sweep", ())).items())
    values["share"] = tuple(dict.fromkeys(values.get("share", ())))
    return Options(**values)


def _with_whole_lists(words: Iterable[str]) -> list[str]:
    """`--share a, n` is `--share a,n`: a blank beside a comma does not end a list."""
    joined: list[str] = []
    for word in words:
        option, value = ["", "", *joined][-2:]
        is_list = option in _LISTS or value.startswith(tuple(f"{name}=" for name in _LISTS))
        goes_on = word.startswith(",") or (value.endswith(",") and not re.match(r"-\D", word))
        if is_list and goes_on and "--" not in joined:
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def _read_option(word: str, rest: Iterator[str], cell: bool) -> dict[str, object]:
    name, equals, attached = word.partition("=")
    option = _OPTIONS.get(name)
    if option is None:
        near = difflib.get_close_matches(name, _OPTIONS, 1)
        hint = f" Did you mean `{near[0]}`?" if near else ""
        raise OptionError(f"There is no option `{name}`.{hint}")
    if not option.applies(cell):
        raise OptionError(f"`{name}` is only for {option.only}.")
    if not option.value:
        if equals:
            raise OptionError(f"`{name}` takes no value.")
        return {option.field: option.setting}
    value = attached if equals else next(rest, "")
    if not value or "\0" in value or (value.startswith("--") and not equals):
        raise OptionError(f"`{name}` needs a value: `{name} {option.value}`.")
    try:
        return {option.field: option.convert(value)}
    except ValueError as expected:
        raise OptionError(f"`{name}` takes {expected}, not `{value}`.") from None


def from_keywords(**keywords: Any) -> Options:
    """`device="cpu"` is `--device cpu`. `flags`, `sources` and `args` are lists of words."""
    import shlex

    def words_of(*keys: str) -> list[str]:
        given: str | Sequence[object] = next((keywords.pop(k) for k in keys if k in keywords), ())
        return shlex.split(given) if isinstance(given, str) else [str(word) for word in given]

    words = words_of("flags") + words_of("sources")
    arguments = words_of("args", "arguments")
    for key, value in keywords.items():
        option = "--" + key.replace("_", "-")
        if key == "check" and value is False:
            words.append("--no-check")
        elif key == "sweep" and isinstance(value, dict):
            words += [f"--sweep={m}={','.join(map(str, each))}" for m, each in value.items()]
        elif value is True:
            words.append(option)
        elif value not in (None, "") and value is not False:
            words.append(f"{option}={value}")
    return dataclasses.replace(parse(words, cell=True), arguments=tuple(arguments))


def describe(cell: bool = False) -> str:
    """The options as a table, for help texts."""
    rows = [(f"{n} {o.value}", o.help) for n, o in _OPTIONS.items() if o.applies(cell)]
    return "\n".join(f"  {usage:<36}{text}" for usage, text in rows)
