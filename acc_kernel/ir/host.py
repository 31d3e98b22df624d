"""An outline of what the host does in a procedure that has sites, for what regions cannot see.

A front end lists the steps in the order in which they run. It may leave out any variable whose type
it cannot lower. A variable is the same `Var` here as in the procedure's operands and captures.

    for (t = 0; t < n; t++) sum += a[t];

is a `Repeat` of `t` from 0 to `n-1`, whose steps read `t`, `a[t]` and `sum`, and then write `sum`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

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


@statically_frozen()
class Invoke:
    """It follows the uses in its arguments. Calls of the language's library may be left out."""

    name: str
    pos: Pos
    internal: bool = False  # it sees the caller's variables: a contained procedure, a lambda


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
    """`break` is of a loop. "goto" also stands for a jump out of several loops."""

    kind: Literal["break", "continue", "return", "goto"]


Step = Use | Invoke | At | Repeat | Choice | Jump
