"""Which procedures without directives are worth an outline.

Advice follows a transfer out through the calls that lead to it, and then asks what else the loop
around those calls does. No other procedure is read, since reading it would delay every build.

    main: for (...) { relax(a); show(a); }    relax has a directive; main also calls setup

gives outlines to `main`, which leads to a directive, and to `show`, but not to `setup`.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Set
from typing import NamedTuple

from ..diagnostics import BuildError
from ..ir.host import Invoke, Outline, Repeat, Steps, flattened, sites_in


class Plain(NamedTuple):
    """A procedure without directives."""

    words: Set[str]  # all the names in its text, and so all the procedures that it may call
    read: Callable[[], Outline]


def add_outlines(
    outlines: list[Outline], plain: Mapping[str, Plain], foreign: Set[str], every: bool
) -> None:
    """Completes `outlines`. `foreign` are procedures of other files, which may have directives.

    With `every`, which a port and `--check` ask for, no procedure is left unread.
    """
    unread, leading = dict(plain), {*foreign, *(outline.name for outline in outlines)}

    def read(name: str) -> Steps | None:
        try:
            outlines.append(unread.pop(name).read())
        except (BuildError, RecursionError):  # host code is for the host's compiler to judge
            outlines.append(Outline(name))
        return outlines[-1].steps

    while callers := [name for name, each in unread.items() if not leading.isdisjoint(each.words)]:
        leading.update(callers)
        for name in callers:
            read(name)
    loops = (s.body for each in outlines for s in flattened(each.steps) if isinstance(s, Repeat))
    busy = [body for body in loops if sites_in(body) or leading.intersection(_called(body))]
    known, seen = {outline.name: outline.steps for outline in outlines}, set()
    wanted = list(unread) if every else [name for body in busy for name in _called(body)]
    for name in wanted:
        if name not in seen:
            seen.add(name)
            wanted += _called(read(name) if name in unread else known.get(name))
    outlines += map(Outline, unread)


def _called(steps: Steps | None) -> Iterator[str]:
    return (step.name for step in flattened(steps) if isinstance(step, Invoke))
