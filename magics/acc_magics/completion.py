"""Tab and Shift-Tab: options, their values, `%acc` commands, and the code of a cell."""

from __future__ import annotations

import re
from typing import Any

from IPython.core import completer
from IPython.core.interactiveshell import InteractiveShell

from acc_kernel.options import describe

from . import directive_help
from .magic import COMMANDS

_FLAGS = "-acc -fast -fopenmp -Minfo -O0 -O1 -O2 -O3".split()
_HEADER_LINE = re.compile(r"\s*%%acc\b.*\n")


def register(shell: InteractiveShell) -> None:
    if kernel := getattr(shell, "kernel", None):
        _answer_for_code(kernel)
    if not hasattr(completer, "context_matcher"):  # before IPython 8.6

        def hook(_: InteractiveShell, event: Any) -> list[str] | None:
            word, found = _complete(event.text_until_cursor)
            return [each[len(word) - len(event.symbol) :] for each in found] or None

        shell.set_hook("complete_command", hook, re_key=r"%%?acc\b")
        return

    @completer.context_matcher(priority=10, identifier="acc")
    def matcher(context: Any) -> Any:
        word, found = _complete(context.text_until_cursor)
        matches = [completer.SimpleCompletion(each, type="keyword") for each in found]
        return {"completions": matches, "matched_fragment": word, "suppress": bool(found)}

    shell.Completer.custom_matchers.append(matcher)


def _answer_for_code(kernel: Any) -> None:
    """Takes over the requests that come from the code of an `%%acc` cell.

    IPython has no hook for Shift-Tab, and offers Python's names wherever a matcher finds nothing.
    """
    complete_python, inspect_python = kernel.do_complete, kernel.do_inspect

    def complete(cell: str, cursor: int) -> Any:
        if not (header := _HEADER_LINE.match(cell[:cursor])):
            return complete_python(cell, cursor)
        word, matches = directive_help.completions(cell[header.end() :], cursor - header.end())
        span = {"cursor_start": cursor - len(word), "cursor_end": cursor}
        return {"status": "ok", "matches": matches, "metadata": {}, **span}

    def inspect(cell: str, cursor: int, *details: Any, **named: Any) -> Any:
        if not _HEADER_LINE.match(cell[:cursor]):
            return inspect_python(cell, cursor, *details, **named)
        said = directive_help.explanation(cell, cursor)
        data = {"text/plain": said} if said else {}
        return {"status": "ok", "found": bool(said), "data": data, "metadata": {}}

    kernel.do_complete, kernel.do_inspect = complete, inspect


def _complete(line: str) -> tuple[str, list[str]]:
    """The word that `line` ends in, and what it may become."""
    *before, word = re.split(r"\s+", line.lstrip())
    if before[:1] not in (["%acc"], ["%%acc"]) or "--" in before:
        return word, []
    options = dict(re.findall(r"(?m)^\s*(--\S+) (\S*)", describe(cell=True)))
    if before == ["%acc"]:
        choices = list(COMMANDS)
    elif value := options.get(before[-1]):
        choices = value.split("|") if "|" in value else []
    else:
        choices = [*options, *_FLAGS]
    return word, [choice for choice in choices if choice.startswith(word)]
