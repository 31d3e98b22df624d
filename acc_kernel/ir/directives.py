"""A directive, parsed once.

The grammar leaves expressions as text, which the host compiler evaluates. A front end then binds
the directive (`binding.py`), which adds what analysis needs: variables and lowered expressions.
Legacy PGI and OpenMP spellings arrive here under their OpenACC names.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from ..diagnostics import Pos
from .clause_table import COMPUTE as COMPUTE
from .clause_table import KINDS, Trait, clauses_with
from .expressions import Expr, Var

DATA_CLAUSES = clauses_with("data")


@dataclass(frozen=True, eq=False)
class Argument:
    """A scalar expression, or `*`. Its one slot holds its value; a condition's holds 0 or 1."""

    text: str
    key: str | None = None  # "devnum", "num", "dim", "static", "length"
    condition: bool = False
    expr: Expr | None = None  # None where only the host can evaluate it


@dataclass(frozen=True)
class Section:
    """One dimension: `[lower:end]`, where `end` is a length in C and an upper bound in Fortran.

    A `single` subscript has only `lower`. A bound that is left out is None.
    """

    lower: str | None = None
    end: str | None = None
    single: bool = False
    indirect: bool = False  # reached through a pointer in the dimension before: `T **a`
    lower_expr: Expr | None = None
    count_expr: Expr | None = None

    @property
    def bounds(self) -> list[Expr]:
        """Those of its two bounds that could be lowered."""
        return [bound for bound in (self.lower_expr, self.count_expr) if bound]


@dataclass(frozen=True, eq=False)
class Operand:
    """A variable in a clause. In `s->rows[i].x[0:n]`, `root` is `s` and `base` is `s->rows[i].x`.

    Once bound, it has a section for every dimension that it covers, written or not.

    `slots.py` says what the glue tells the launcher about it.

    A C pointer with no section is its own storage, except under `deviceptr`, `use_device`,
    `present` and `no_create`, where it is bound as its target with one section of count 0.
    """

    text: str
    root: str
    base: str
    pos: Pos
    sections: tuple[Section, ...] = ()
    var: Var | None = None  # what `root` names; None if its type means nothing to the device
    expr: Expr | None = None  # `base`, where it can be lowered
    pointer_size: int = 8  # the bytes to attach: a pointer, or a descriptor that starts with one
    read_only: bool = False  # constant on the host: never copied back


@dataclass(frozen=True, eq=False)
class Clause:
    """Synonyms have one name: `pcopy` is `copy`; `self` on `update` is `host`."""

    name: str
    pos: Pos
    arguments: tuple[Argument, ...] = ()
    operands: tuple[Operand, ...] = ()
    # Bare words: "zero", "readonly", "force", "always"; `default`'s "none"; `device_type`'s names;
    # `bind`'s name; a reduction's operator, as `reductions.py` names it
    words: tuple[str, ...] = ()

    @property
    def shown(self) -> str:
        """Its name in messages."""
        return "self" if self.name == "host" else self.name

    def expressions(self) -> list[Expr]:
        """All that is lowered between its parentheses."""
        found = [argument.expr for argument in self.arguments]
        for operand in self.operands:
            found += [operand.expr, *(b for section in operand.sections for b in section.bounds)]
        return [expr for expr in found if expr]

    def always(self, copy: Trait) -> bool:
        """Whether it "copies in", or "copies out", even what is on the device already."""
        modifier = "alwaysin" if copy == "copies in" else "alwaysout"
        return self.has(copy) and ("always" in self.words or modifier in self.words)

    def has(self, trait: Trait) -> bool:
        """The clauses that only carry notes about OpenMP are not in the table, and have none."""
        return self.name in KINDS and trait in KINDS[self.name].traits


@dataclass(frozen=True, eq=False)
class Directive:
    """`wait(1)` and `cache(a)` keep their arguments in a clause of their own name."""

    name: str  # "parallel", "loop", "enter data", "atomic", ...
    pos: Pos
    text: str  # as written, on one line, without the sentinel
    clauses: tuple[Clause, ...] = ()
    combined: bool = False  # `parallel loop`: `name` is "parallel"
    target: str | None = None  # the name in `routine(name)`
    last_line: int = 0  # of its last continuation line
    openmp: bool = False  # written as OpenMP, whose defaults then hold
    implied: bool = False  # it has no line of its own: `pos` is that of its `do concurrent`

    @property
    def title(self) -> str:
        """Its name in messages, with the `loop` of a combined construct."""
        return f"{self.name} loop" if self.combined else self.name

    @property
    def every_operand(self) -> list[Operand]:
        return [operand for clause in self.clauses for operand in clause.operands]

    @property
    def mentioned(self) -> set[Var | None]:
        """The variables that its clauses name."""
        return {operand.var for operand in self.every_operand}

    def all(self, *names: str) -> list[Clause]:
        return [clause for clause in self.clauses if clause.name in names]

    def get(self, name: str) -> Clause | None:
        return next((clause for clause in self.clauses if clause.name == name), None)

    def operands(self, *names: str) -> list[Operand]:
        return [operand for clause in self.all(*names) for operand in clause.operands]

    def variables(self, *names: str) -> set[Var | None]:
        return {operand.var for operand in self.operands(*names)}

    def map_operands(self, change: Callable[[Operand], Operand | None], *names: str) -> Directive:
        """Changes the operands of these clauses, or of all. One that becomes None is left out."""
        clauses = (
            replace(clause, operands=tuple(filter(None, map(change, clause.operands))))
            if clause.name in names or not names
            else clause
            for clause in self.clauses
        )
        return replace(self, clauses=tuple(clauses))
