"""Preprocess the `#include <...>` lines that start a file once, and not for each edit of the rest.

The rest is then preprocessed after the macros that those headers left defined. Their include guards
are among them, so the result is that of preprocessing the whole file.
"""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

Expander = Callable[[str], str]

_PREAMBLE = re.compile(
    r"(?:(?:[ \t]*(?://[^\n\\]*|/\*(?:[^*]|\*(?!/))*\*/[ \t]*)?\n)*"
    r"[ \t]*#[ \t]*include[ \t]*<[\w./+-]+>[ \t]*(?://[^\n\\]*)?\n)+"
)
_ENTERED = re.compile(r'(?m)^# 1 "(.*)" 1')
_SEARCHED = re.compile("(?:-I|-isystem)(.+)", re.DOTALL)
_DEFINITION = re.compile(r"(?m)^#(?:define|undef) .*\n")
# What these leave behind is not in the macros.
_HIDDEN_STATE = re.compile(rb"pragma[ \t]+once|pop_macro|__COUNTER__")
_END = "__acc_preamble_end__\n"
_KEPT = 8


@dataclass(frozen=True)
class _Preamble:
    output: str
    macros: str | None  # None if they cannot stand for the headers
    paths: tuple[str, ...]
    stamps: tuple[object, ...]


_known: dict[object, _Preamble] = {}
_lock = threading.Lock()  # a second look may be building too


def _stamps(paths: Sequence[str]) -> tuple[object, ...]:
    found = (os.stat(path) if os.path.exists(path) else None for path in paths)
    return tuple(each and (each.st_size, each.st_ctime_ns) for each in found)


def _read(name: str, text: str, command: Sequence[str], expand: Expander) -> _Preamble:
    output = expand(f'#line 1 "{name}"\n{text}')
    own = output[output.index(f'\n# 1 "{name}"\n') :] if f'\n# 1 "{name}"\n' in output else ""
    files = list(dict.fromkeys(_ENTERED.findall(output)))  # with those of `-include`
    is_plain = bool(own) and all(
        os.path.isfile(path) and not _HIDDEN_STATE.search(Path(path).read_bytes()) for path in files
    )
    # A new file in one of these may take the place of a header.
    folders = [found[1] for word in command if (found := _SEARCHED.fullmatch(word))]
    paths = (command[0], *folders, *files)
    macros = "".join(_DEFINITION.findall(own)) if is_plain else None
    return _Preamble(output, macros, paths, _stamps(paths))


def expanded(name: str, text: str, command: Sequence[str], expand: Expander) -> str:
    """The output of `command` for a file. `expand` runs it, and `name` is quoted for `#line`."""
    whole = f'#line 1 "{name}"\n{text}\n'
    start = _PREAMBLE.match(text)
    if start is None:
        return expand(whole)
    key = name, start[0], tuple(command), tuple(os.environ.items())
    with _lock:
        known = _known.pop(key, None)
    if known is None or known.stamps != _stamps(known.paths):
        known = _read(name, start[0], command, expand)
    with _lock:
        _known[key] = known
        if len(_known) > _KEPT:
            del _known[next(iter(_known))]
    if known.macros is None:
        return expand(whole)
    resumed = f'# {start[0].count(chr(10)) + 1} "{name}"\n{text[start.end() :]}\n'
    output = expand(f'# 1 "<headers>" 3\n{known.macros}{_END}{resumed}')
    return known.output + output.partition(_END)[2]
