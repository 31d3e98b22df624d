"""A race in the user's terms: the element, and the two iterations that meet at it."""

from __future__ import annotations

from ... import ir
from ...analysis.dependence.equations import Pair
from ...analysis.symbolic.accesses import Access, depends_on_data
from ...analysis.symbolic.places import Element, Follow
from ...analysis.symbolic.poly import ZERO, Atom, Monomial, Poly, apply, new_atom, poly, to_expr
from ...diagnostics import Touch, Witness
from ...ir.show import show


def describe(witness: Witness) -> str:
    """The clause "`a[3]` is written by iteration i=3 and read by iteration i=4"."""
    first, second = witness.first, witness.second
    if second.writes and not first.writes:
        first, second = second, first
    again = "by" if second.writes and second.iteration else "written by"
    then = f"{again} {_when(second)}" if second.writes else f"read by {_who(second)}"
    return f"`{witness.element}` is written by {_who(first)} and {then}"


def _when(touch: Touch) -> str:
    return ", ".join(f"{name}={value}" for name, value in touch.iteration) or "every gang"


def _who(touch: Touch) -> str:
    return f"iteration {_when(touch)}" if touch.iteration else _when(touch)


class Example:
    """One solution of a pair's equations."""

    def __init__(self, pair: Pair, values: dict[Monomial, int], language: ir.Language) -> None:
        self.pair, self.values, self.language = pair, values, language

    def witness(self) -> Witness:
        first, second = self.pair.first, self.pair.second
        return Witness(self._element(first), self._touch(first, False), self._touch(second, True))

    def assumption(self) -> str:
        """The values that were made up for variables on which the numbers depend."""
        accesses = self.pair.first, self.pair.second
        starts = [
            s.counter.steps.start
            for a in accesses
            for s in a.scopes
            if s.counter and s.counter.steps
        ]
        used = [*starts, *(p for access in accesses for p in access.place.polys())]
        given = {
            show(atom.expr, self.language): self.values[atom,]
            for value in used
            for atom in value.all_atoms()
            if atom.op in ("input", "bound") and atom.expr and (atom,) in self.values
        }
        parts = [f"{name}={value}" for name, value in given.items()]
        if any(depends_on_data(c) for access in accesses for c in access.conditions):
            parts.append("the conditions around it hold")
        return f" (if {', '.join(parts)})" if parts else ""

    def _touch(self, access: Access, primed: bool) -> Touch:
        iteration = []
        for scope in access.scopes:
            if scope.counter and not scope.loop.var.synthetic:
                if scope.called and not scope.loop.directive:
                    continue
                counter = self.pair.prime(scope.counter) if primed else scope.counter
                if (counter,) in self.values:
                    iteration.append((scope.loop.var.name, self.values[counter,]))
        return Touch(access.pos, access.writes, tuple(iteration))

    def _element(self, access: Access) -> str:
        fortran = self.language == "fortran"
        text, path = access.name or "", access.place.path
        for k, step in enumerate(path):
            if isinstance(step, str):
                text += ("%" if fortran else "->" if _is_arrow(path, k - 1) else ".") + step
            elif isinstance(step, Element) and not _is_arrow(path, k):
                parts = [to_expr(self._concrete(p), for_launch=False) for p in step.polys()]
                shown = [show(part, self.language) for part in parts if part]
                if len(shown) < len(parts) or (step.subscripts is None and fortran):
                    return show(access.expr, self.language)
                text += f"({','.join(reversed(shown))})" if fortran else f"[{']['.join(shown)}]"
        return text

    def _concrete(self, value: Poly) -> Poly:
        return value.map(self._value)

    def _value(self, atom: Atom) -> Poly | Atom:
        if atom.op != "load" and (atom,) in self.values:
            return poly(self.values[atom,])
        args = [self._concrete(arg) for arg in atom.args]
        if atom.op in ("min", "max", "/", "%"):
            return apply(atom.op, *args)
        expr = atom.expr
        if atom.op == "load" and isinstance(expr, ir.Index) and len(expr.subscripts) == len(args):
            subscripts = [to_expr(arg, for_launch=False) for arg in reversed(args)]
            if all(subscripts):
                expr = ir.Index(expr.base, tuple(filter(None, subscripts)), type=expr.type)
        return new_atom("unknown", 0, expr)


def _is_arrow(path: tuple[object, ...], k: int) -> bool:
    """Whether step `k` is the `[0]` of `p->x`."""
    if not 0 < k < len(path) - 1 or not isinstance(step := path[k], Element):
        return False
    return step.offset == ZERO and isinstance(path[k - 1], Follow) and isinstance(path[k + 1], str)
