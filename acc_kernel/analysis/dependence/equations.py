"""When two accesses, made by different iterations, are to the same element.

The second access has its own, primed, copy of every atom that varies. `a[i*m+j]` against itself
gives `m*(i-i') + (j-j') = 0`. Where `|j-j'| < m` that falls apart into `i = i'` and `j = j'`; if
the loop's bounds do not prove the inequality, it becomes a guard for the launcher to test.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from ... import ir
from ..symbolic.accesses import Access
from ..symbolic.places import Element, Follow
from ..symbolic.poly import ZERO, Atom, Monomial, Poly, Steps, apply, poly, to_expr
from ..symbolic.ranges import extreme, never_negative

# A constant stride that is smaller than this is not taken for the length of a row.
_SHORTEST_ROW = 8


@dataclass
class Pair:
    """Atoms of `depth` or more are the second access's own, unless they are `pinned` as equal."""

    first: Access
    second: Access
    depth: int
    pinned: set[Atom] = field(default_factory=set)
    guards: list[ir.Expr] = field(default_factory=list)
    _primes: dict[Atom, Atom] = field(default_factory=dict)

    def prime(self, atom: Atom) -> Atom:
        if atom.depth < self.depth or atom in self.pinned:
            return atom
        if atom not in self._primes:
            args = tuple(map(self.primed, atom.args))
            same = bool(args) and args == atom.args
            steps = atom.steps and self.primed_steps(atom.steps)
            copy = Atom(atom + "'", atom.op, atom.depth, args, atom.expr, steps)
            self._primes[atom] = atom if same else copy
        return self._primes[atom]

    def primed(self, value: Poly) -> Poly:
        return value.map(self.prime) if value.depth >= self.depth else value

    def primed_steps(self, steps: Steps) -> Steps:
        step, low, high = (p and self.primed(p) for p in (steps.step, steps.low, steps.high))
        return Steps(self.primed(steps.start), step, low, high)

    def pin(self, atoms: list[Atom]) -> None:
        self.pinned.update(atoms)
        self._primes.clear()

    def subscripts(self) -> list[tuple[Poly, Poly]]:
        """The pairs that are equal if the element is the same."""
        pairs: list[tuple[Poly, Poly]] = []
        for a, b in zip(self.first.place.path, self.second.place.path, strict=False):
            if isinstance(a, Element) and isinstance(b, Element):
                if a.subscripts and b.subscripts and len(a.subscripts) == len(b.subscripts):
                    pairs += zip(a.subscripts, b.subscripts, strict=True)
                elif a.offset and b.offset:
                    pairs.append((a.offset, b.offset))
        return pairs

    def rows_may_alias(self) -> bool:
        """Whether they go through different pointers of one table, which may still be equal."""
        differ = False
        for a, b in zip(self.first.place.path, self.second.place.path, strict=False):
            if isinstance(a, Element) and isinstance(b, Element):
                differ |= not (a.offset and b.offset) or a.offset != self.primed(b.offset)
            elif isinstance(a, Follow) and differ and not a.exclusive:
                return True
        return False

    def equations(self, *, guess: bool = False, sufficient: bool = False) -> list[Poly]:
        """Polynomials that are all zero if the element is the same, given the `guards`.

        With `guess`, a constant stride may need a guard too. With `sufficient`, the converse holds:
        if they are zero, the element is the same.
        """
        pairs = self.subscripts()
        quotients = {a for pair in pairs for p in pair for a in p.atoms() if a.op == "/"}
        if quotients:
            pairs = [(_expanded(a, quotients), _expanded(b, quotients)) for a, b in pairs]
        atoms = {atom for pair in pairs for p in pair for atom in p.atoms()}
        while True:
            found = [gap for a, b in pairs if (gap := a - self.primed(b)) != ZERO]
            if not (equal := self._equal_atoms(found, atoms)):
                parts = [self._parts(gap, guess, sufficient) for gap in found]
                found = [gap for gaps, _ in parts for gap in gaps if gap != ZERO]
                self.guards += [guard for _, guards in parts for guard in guards]
                equal = self._equal_atoms(found, atoms)
            if not equal or sufficient:
                return found
            self.pin(equal)

    def _equal_atoms(self, gaps: list[Poly], atoms: set[Atom]) -> list[Atom]:
        return [
            atom
            for gap in gaps
            if len(gap.terms) == 2 and sum(gap.terms.values()) == 0
            for atom in gap.atoms()
            if atom in atoms and set(gap.terms) == {(atom,), (self.prime(atom),)}
        ]

    def _parts(self, gap: Poly, guess: bool, sufficient: bool) -> tuple[list[Poly], list[ir.Expr]]:
        """Delinearise: `stride*q + r = 0` is `q = 0` and `r = 0` where `|r| < stride`."""
        options = []
        for stride in self._strides(gap):
            if sufficient and stride.constant is not None:
                continue
            quotient, rest = _divide(gap, stride)
            for shift in (0, 1, -1):
                q, r = quotient + shift, rest - stride * shift
                guards = [] if sufficient else self._smaller(r, stride, guess)
                if guards is not None and (r != ZERO or q != ZERO):
                    nested = any(s.constant is None for s in self._strides(r))
                    inner = nested and self._bounds_a_loop(stride, r)
                    options.append(((bool(guards), inner, nested, abs(shift)), q, r, guards))
                    if not guards:
                        break
        if not options:
            return [gap], []
        _, q, r, guards = min(options, key=lambda option: option[0])
        (high, more), (low, most) = (self._parts(p, guess, sufficient) for p in (q, r))
        return high + low, guards + more + most

    def _strides(self, gap: Poly) -> Iterator[Poly]:
        factors = (gap.split(atom)[0] for atom in gap.atoms() if atom.depth >= self.depth)
        strides = (f if f.terms[_leading(f)] > 0 else -f for f in factors if f.depth < self.depth)
        return (stride for stride in dict.fromkeys(strides) if stride.constant != 1)

    def _bounds_a_loop(self, stride: Poly, rest: Poly) -> bool:
        spans = (atom.steps.span for atom in rest.atoms() if atom.steps)
        return any(span and set(span.atoms()) & set(stride.atoms()) for span in spans)

    def _holds(self, value: Poly) -> bool:
        """Whether it is not negative, given that the loops around the first access run."""
        spans = (s.counter.steps.span for s in self.first.scopes if s.counter and s.counter.steps)
        return never_negative(value) or any(span and never_negative(value - span) for span in spans)

    def _smaller(self, rest: Poly, stride: Poly, guess: bool) -> list[ir.Expr] | None:
        """The guards under which `|rest| < stride`. None if that cannot be, at any useful size."""
        if rest == ZERO:
            expr = to_expr(stride)
            return [] if self._holds(stride - 1) else [ir.binary("!=", expr, 0)] if expr else None
        guards = []
        for margin in dict.fromkeys((stride - rest - 1, stride + rest - 1)):
            least = extreme(margin, False, self.depth)
            if least and not self._holds(least):
                least = extreme(least, False)
            if least is None:
                return None
            if self._holds(least):
                continue
            grows = any(c > 0 for m, c in least.terms.items() if m)
            roomy = least.terms.get((), 0) >= _SHORTEST_ROW - 1
            if not (grows if stride.constant is None else guess and roomy):
                return None
            more = to_expr(Poly({m: c for m, c in least.terms.items() if c > 0}))
            less = to_expr(Poly({m: -c for m, c in least.terms.items() if c < 0}))
            if more is None or less is None:
                return None
            guards.append(ir.binary("<=", less, more))
        return guards


def _expanded(value: Poly, quotients: set[Atom]) -> Poly:
    """Rewrites `x % m` as `x - m*(x/m)` where `x/m` is used too."""

    def change(atom: Atom) -> Poly | Atom:
        if atom.op == "%" and (quotient := apply("/", *atom.args)).atoms()[0] in quotients:
            return atom.args[0] - atom.args[1] * quotient
        return atom

    return value.map(change)


def _leading(value: Poly) -> Monomial:
    return max(value.terms, key=lambda monomial: (len(monomial), monomial))


def _divide(value: Poly, stride: Poly) -> tuple[Poly, Poly]:
    lead = _leading(stride)
    size, quotient = stride.terms[lead], ZERO
    for monomial in sorted(value.terms, key=lambda m: (len(m), m), reverse=True):
        factor, rest = value.terms.get(monomial, 0), list(monomial)
        if not monomial and not lead:
            factor = (2 * factor + size) // (2 * size) * size
        if factor and factor % size == 0 and all(monomial.count(a) >= lead.count(a) for a in lead):
            for atom in lead:
                rest.remove(atom)
            term = Poly({tuple(rest): 1}) * poly(factor // size)
            quotient, value = quotient + term, value - term * stride
    return quotient, value
