"""Tab completion of options, their values and `%acc` commands."""

from __future__ import annotations

import re
from typing import Any

from IPython.core import completer
from IPython.core.interactiveshell import InteractiveShell

from acc_kernel.options import describe

from .magic import COMMANDS

_FLAGS = "-acc -fast -fopenmp -Minfo -O0 -O1 -O2 -O3".split()


def register(shell: InteractiveShell) -> None:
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
