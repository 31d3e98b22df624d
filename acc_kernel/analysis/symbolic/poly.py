"""Integer polynomials, in which subscripts and loop bounds are kept.

`a[(i+1)*m + idx[j]]` has the subscript `i*m + m + idx[j]`, over three atoms: the counter of a
loop, a variable that the region does not change, and a load.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, count
from operator import attrgetter
from typing import TYPE_CHECKING, Literal

from ... import ir

_serials = count()
_depth = attrgetter("depth")


class Atom(str):
    """An integer that is not a sum or a product. Its text is its identity.

    `op` is "input" (fixed before the region), "counter", "unknown", "load", or an operator on
    `args`. `depth` is that of the innermost loop in which it may vary, and 0 if there is none.
    """

    op: str
    depth: int
    args: tuple[Poly, ...]
    expr: ir.Expr | None  # what the user wrote for it
    steps: Steps | None  # of a counter
    at_launch: bool  # an input that the launcher can read

    def __new__(
        cls,
        key: str,
        op: str,
        depth: int,
        args: tuple[Poly, ...] = (),
        expr: ir.Expr | None = None,
        steps: Steps | None = None,
        at_launch: bool = False,
    ) -> Atom:
        self = super().__new__(cls, key)
        self.op, self.depth, self.args, self.expr = op, depth, args, expr
        self.steps, self.at_launch = steps, at_launch
        return self


Monomial = tuple[Atom, ...]


class Poly:
    """It never changes once it is made."""

    __slots__ = ("terms", "constant", "_hash", "_atoms", "_text")

    def __init__(self, terms: dict[Monomial, int]) -> None:
        self.terms = terms
        self.constant = None if any(terms) else terms.get((), 0)
        self._hash = 0
        self._atoms: tuple[Atom, ...] | None = None if self.constant is None else ()
        self._text = ""

    if TYPE_CHECKING:

        def __bool__(self) -> Literal[True]:
            """Even for zero: only None, which stands for an unknown value, is false."""

    def __hash__(self) -> int:
        self._hash = self._hash or hash(frozenset(self.terms.items()))
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and self.terms == other.terms

    def __repr__(self) -> str:
        if not self._text:
            self._text = "+".join([f"{c}*{'*'.join(m)}" for m, c in sorted(self.terms.items())])
        return self._text or "0"

    def __add__(self, other: Poly | int, sign: int = 1) -> Poly:
        added = other.terms if isinstance(other, Poly) else poly(other).terms
        if not added:
            return self
        terms = self.terms.copy()
        for monomial, factor in added.items():
            if total := terms.get(monomial, 0) + sign * factor:
                terms[monomial] = total
            else:
                del terms[monomial]
        return Poly(terms)

    def __neg__(self) -> Poly:
        return self * -1

    def __sub__(self, other: Poly | int) -> Poly:
        return self.__add__(other, -1)

    def __mul__(self, other: Poly | int) -> Poly:
        if isinstance(other, int):
            scaled = self.terms.items() if other else ()
            return self if other == 1 else Poly({m: c * other for m, c in scaled})
        if other.constant is not None:
            return self * other.constant
        if self.constant is not None:
            return other * self.constant
        terms: dict[Monomial, int] = {}
        for left, a in self.terms.items():
            for right, b in other.terms.items():
                monomial = tuple(sorted(left + right))
                terms[monomial] = terms.get(monomial, 0) + a * b
        return Poly({m: c for m, c in terms.items() if c})

    @property
    def depth(self) -> int:
        return 0 if self.constant is not None else max(map(_depth, self.atoms()))

    def atoms(self) -> tuple[Atom, ...]:
        if self._atoms is None:
            self._atoms = tuple(dict.fromkeys(chain(*self.terms)))
        return self._atoms

    def all_atoms(self) -> list[Atom]:
        """Its atoms, and those of their arguments."""
        found = []
        for atom in self.atoms():
            found.append(atom)
            for arg in atom.args:
                found += arg.all_atoms()
        return found

    def fixed_part(self) -> Poly:
        """The terms that vary in no loop."""
        return Poly({m: c for m, c in self.terms.items() if not any(map(_depth, m))})

    def split(self, atom: Atom) -> tuple[Poly, Poly]:
        """`(a, b)` such that it is `a*atom + b`, with no `atom` in `b`."""
        factor, rest = {}, {}
        for monomial, c in self.terms.items():
            if atom in monomial:
                at = monomial.index(atom)
                factor[monomial[:at] + monomial[at + 1 :]] = c
            else:
                rest[monomial] = c
        return Poly(factor), Poly(rest)

    def map(self, change: Callable[[Atom], Poly | Atom]) -> Poly:
        changed = {atom: change(atom) for atom in self.atoms()}
        if all(new is atom for atom, new in changed.items()):
            return self
        total = ZERO
        for monomial, factor in self.terms.items():
            term = poly(factor)
            for atom in monomial:
                term *= poly(changed[atom])
            total += term
        return total


@dataclass(frozen=True)
class Steps:
    """The values of a counter: from `start` by `step`, within `low` and `high` where known."""

    start: Poly
    step: Poly | None
    low: Poly | None
    high: Poly | None

    @property
    def stride(self) -> int | None:
        return self.step and self.step.constant

    @property
    def span(self) -> Poly | None:
        return self.low and self.high and self.high - self.low

    def polys(self) -> list[Poly]:
        return [p for p in (self.start, self.step, self.low, self.high) if p]


ZERO = Poly({})
ONE = Poly({(): 1})


def poly(value: Poly | Atom | int) -> Poly:
    if isinstance(value, Poly):
        return value
    return Poly({(value,): 1}) if isinstance(value, Atom) else _constant(value)


@lru_cache(maxsize=1024, typed=True)
def _constant(value: int) -> Poly:
    return Poly({(): value} if value else {})


def new_atom(
    op: str,
    depth: int,
    expr: ir.Expr | None = None,
    steps: Steps | None = None,
    at_launch: bool = False,
) -> Atom:
    return Atom(f"{next(_serials):09x}", op, depth, (), expr, steps, at_launch)


def apply(op: str, *args: Poly, expr: ir.Expr | None = None) -> Poly:
    """A function of integers, which gives the same result whenever its arguments are the same."""
    if op in ("min", "max"):
        if (gap := (args[0] - args[1]).constant) is not None:
            return args[0] if (gap < 0) == (op == "min") else args[1]
    elif op in ("/", "%") and (divisor := args[1].constant):
        if (dividend := args[0].constant) is not None:
            folded = ir.binary(op, ir.integer(dividend), ir.integer(divisor))
            return poly(ir.constant_of(folded) or 0)
        if all(c % divisor == 0 for c in args[0].terms.values()):
            return Poly({m: c // divisor for m, c in args[0].terms.items() if op == "/"})
    depth = max([0, *map(_depth, args)])
    key = f"{op}{list(args)}"
    if len(key) > 2000:
        return poly(new_atom("unknown", depth, expr))
    return poly(Atom(key, op.partition(" ")[0], depth, args, expr))


def to_expr(value: Poly, *, for_launch: bool = True) -> ir.Expr | None:
    """Converts it to a 64-bit expression.

    The result is None if the launcher cannot work it out or, for a message, if it has no name.
    """
    total: ir.Expr | None = None
    for monomial, factor in sorted(value.terms.items(), key=lambda t: (not t[0], t[1] < 0, t[0])):
        subtract = factor < 0 and total is not None and ir.constant_of(total) is None
        factor = -factor if subtract else factor
        term: ir.Expr | None = None if monomial and factor == 1 else ir.Const(factor, type=ir.LONG)
        for atom in monomial:
            if (part := _atom_expr(atom, for_launch)) is None:
                return None
            part = ir.cast(part, ir.LONG)
            term = ir.binary("*", term, part) if term else part
        assert term is not None
        total = ir.binary("-" if subtract else "+", total, term) if total else term
    return total or ir.Const(0, type=ir.LONG)


def launcher_knows(value: Poly) -> bool:
    """Whether `to_expr` gives anything."""
    return all(_atom_expr(atom, for_launch=True) for atom in value.atoms())


def _atom_expr(atom: Atom, for_launch: bool) -> ir.Expr | None:
    if atom.op not in ("min", "max", "/", "%"):
        return atom.expr if atom.at_launch or not for_launch else None
    left, right = (to_expr(arg, for_launch=for_launch) for arg in atom.args)
    if left is None or right is None:
        return None
    if atom.op in ("min", "max"):
        return ir.Intrinsic(atom.op, (left, right), type=ir.LONG)
    # The region may never reach a division by zero, so the launcher must not try one.
    return ir.binary(atom.op, left, right) if ir.constant_of(right) or not for_launch else None
