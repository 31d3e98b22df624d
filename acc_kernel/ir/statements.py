"""Statements and routines. Statements compare by identity, so analyses can key tables on them."""

from __future__ import annotations

from typing import Literal

from ..settings import Language
from .directives import Directive
from .expressions import Expr, Node, Var
from .frozen import statically_frozen
from .types import Type


class Stmt(Node):
    __eq__ = object.__eq__
    __hash__ = object.__hash__


@statically_frozen(eq=False)
class Block(Stmt):
    body: tuple[Stmt, ...]


@statically_frozen(eq=False)
class Declare(Stmt):
    """`var` lives to the end of the enclosing block. A `by_reference` one names `init`."""

    var: Var
    init: Expr | None = None


@statically_frozen(eq=False)
class Eval(Stmt):
    expr: Expr


@statically_frozen(eq=False)
class If(Stmt):
    condition: Expr
    then: Block
    otherwise: Block | None = None


@statically_frozen(eq=False)
class Loop(Stmt):
    """`for (var = start; var <compare> stop; var += step)`, whose body never assigns `var`.

    A Fortran `do` has `compare` "do": its trips are counted once, beforehand, for a step of either
    sign. In C, `stop` and `step` are read on every trip, and counting down has a negative step.
    """

    var: Var
    start: Expr
    compare: Literal["<", "<=", ">", ">=", "!=", "do"]
    stop: Expr
    step: Expr
    body: Block
    declares: bool = False  # `var` is declared by the loop
    directive: Directive | None = None  # its `loop`, or the combined construct, bound
    independent: bool = False  # by the language's rules: array syntax, `forall`, `do concurrent`
    origin: str = ""  # what it stands for, if the user wrote no loop: "array assignment", "`sum`"
    last_line: int = 0


@statically_frozen(eq=False)
class While(Stmt):
    """Every other loop. `step` runs after the body and after `continue`, as in C's `for`."""

    condition: Expr
    body: Block
    step: Expr | None = None
    test_first: bool = True


@statically_frozen(eq=False)
class Case(Stmt):
    """A label directly in a `Switch`'s body; None is `default`. Control falls through, as in C."""

    value: int | None


@statically_frozen(eq=False)
class Switch(Stmt):
    value: Expr
    body: Block


@statically_frozen(eq=False)
class Break(Stmt):
    """Leaves the innermost loop or switch."""


@statically_frozen(eq=False)
class Continue(Stmt):
    pass


@statically_frozen(eq=False)
class Label(Stmt):
    name: str  # an identifier, unique in its region or routine


@statically_frozen(eq=False)
class Goto(Stmt):
    name: str


@statically_frozen(eq=False)
class Return(Stmt):
    value: Expr | None = None


@statically_frozen(eq=False)
class Atomic(Stmt):
    """One indivisible access to `target`; `frontend/atomics.py` makes it from the user's form.

    With no `value` it is a read. `value` gives the new content, in terms of `old`.
    """

    target: Expr
    old: Var
    value: Expr | None
    capture: Expr | None = None  # where the old or new content goes
    captures_new: bool = False


@statically_frozen(eq=False)
class Cache(Stmt):
    directive: Directive


@statically_frozen(eq=False)
class Routine(Node):
    """A procedure that device code may call.

    Variables that it uses and does not declare are globals (see `Unit.globals`), or belong to the
    Fortran host procedure, whose regions then capture them.
    """

    __eq__ = object.__eq__
    __hash__ = object.__hash__

    name: str  # as the user wrote it
    link_name: str  # unique in the program, and the same in every unit
    params: tuple[Var, ...]
    result: Type
    body: Block
    language: Language
    directive: Directive | None = None  # None if it was inferred from a call
