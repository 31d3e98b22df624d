"""An outline of what the host does in a procedure, for what compute regions cannot see.

A front end lists the steps in the order in which they run. It may leave out any variable whose type
it cannot lower. A variable is the same `Var` here as in the procedure's operands and captures.

    for (t = 0; t < n; t++) sum += a[t];

is a `Repeat` of `t` from 0 to `n-1`, whose steps read `t`, `a[t]` and `sum`, and then write `sum`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from ..diagnostics import NOWHERE, Pos
from .expressions import Expr, Var
from .frozen import statically_frozen

if TYPE_CHECKING:
    from .program import Site


@statically_frozen()
class Use:
    """`s->x[i][j]` has `members` ("x",) and `subscripts` (i, j): those after the last member.

    With no subscripts it is of the whole thing: a scalar, a Fortran array, a C pointer's own value.
    A subscript is None if it is a range or cannot be lowered. Reads of scalars matter too.

    "lend": its address goes elsewhere, as an argument of any call or into a pointer (C's `f(a)`,
    `p = a + 1`, `&x`, `free(a)`; Fortran's `call f(a)`, `p => a`, `associate`, `allocate`).
    Fortran's `print` and intrinsic functions read; inquiries such as `size` do nothing.
    """

    var: Var
    mode: Literal["read", "write", "lend"]
    pos: Pos
    members: tuple[str, ...] = ()
    subscripts: tuple[Expr | None, ...] = ()
    whole: bool = False  # the variable itself is lent, and may come back changed: `&p`, not `p`
    value: Expr | None = None  # what a plain assignment writes, where the front end tells
    declares: bool = False  # this write initialises it
    taker: tuple[str, int] | None = None  # the intrinsic that it is lent to, and as which argument


@statically_frozen()
class Point:
    """`var`, or a pointer inside it, now leads into `targets`: into new memory if there are none.

    It follows the uses in its value. `p = a + 1`, `auto &r = v`, `p => a`, `allocate (a(n))`.
    """

    var: Var
    targets: tuple[Var, ...]
    pos: Pos
    value: Expr | None = None  # where `var` itself is assigned, and the front end tells


@statically_frozen()
class Invoke:
    """It follows the uses in its arguments. Calls of the language's library may be left out."""

    name: str
    pos: Pos
    internal: bool = False  # it sees the caller's variables: a contained procedure, a lambda
    arguments: tuple[Expr | None, ...] = ()  # None for one that cannot be lowered


@statically_frozen()
class At:
    """A directive. `body` is the block of a `data` or `host_data` construct."""

    site: Site
    body: tuple[Step, ...] = ()


@statically_frozen()
class Repeat:
    """Any loop, with its condition. The rest is set where `var` goes up by one, first to last."""

    body: tuple[Step, ...]
    var: Var | None = None
    first: Expr | None = None
    last: Expr | None = None
    pos: Pos = NOWHERE
    last_line: int = 0


@statically_frozen()
class Choice:
    """Exactly one arm runs; an `if` with no `else` has an empty one. Also `switch`, `?:`, `&&`."""

    arms: tuple[tuple[Step, ...], ...]


@statically_frozen()
class Jump:
    """`break` is of a loop. "goto" also stands for a jump out of several loops; "stop" ends all."""

    kind: Literal["break", "continue", "return", "goto", "stop"]


Step = Use | Point | Invoke | At | Repeat | Choice | Jump
Steps = tuple[Step, ...]


class Lines(NamedTuple):
    """A statement that shares no line with another, so that a directive can be put before it."""

    first: int
    last: int
    in_block: bool = True  # it is not all that an `if` or a loop governs, so `update` fits too
    jumps: bool = False  # it has a `break` or a `continue` in it
    test: str = ""  # of an `if` with no `else`, where evaluating that twice does no harm


class Block(NamedTuple):
    """The statements of a block, or of its part between two labels, which follow one another."""

    opening: int  # the line on which the text before them ends
    statements: tuple[tuple[int, int], ...]  # the first and the last line of each
    closing: int  # the line on which the text after them starts


@statically_frozen(eq=False)
class Outline:
    """One procedure. `steps` is None where it has no bearing on a directive, and was not read."""

    name: str  # as an `Invoke` has it
    steps: Steps | None = None
    parameters: tuple[Var | None, ...] = ()
    file: str = ""
    statements: tuple[Lines, ...] = ()  # in the order in which they start
    # C++ has variables for a vector's elements and an object's members: each with its object.
    owners: tuple[tuple[Var, Var], ...] = ()
    blocks: tuple[Block, ...] = ()  # each before those inside it


def flattened(steps: Sequence[Step] | None) -> Iterator[Step]:
    """Every step, each before those inside it."""
    for step in steps or ():
        yield step
        if isinstance(step, At | Repeat):
            yield from flattened(step.body)
        elif isinstance(step, Choice):
            for arm in step.arms:
                yield from flattened(arm)


def sites_in(steps: Sequence[Step] | None) -> list[Site]:
    return [step.site for step in flattened(steps) if isinstance(step, At)]


def with_sites(outline: Outline, new: Mapping[Site, Site]) -> Outline:
    """The outline, with `new` in place of the sites that have been changed."""

    def changed(step: Step) -> Step:
        match step:
            case At(site, body):
                return At(new.get(site, site), tuple(map(changed, body)))
            case Repeat(body):
                return replace(step, body=tuple(map(changed, body)))
            case Choice(arms):
                return Choice(tuple(tuple(map(changed, arm)) for arm in arms))
        return step

    return replace(outline, steps=outline.steps and tuple(map(changed, outline.steps)))
