"""The exact tests, with isl: can two accesses meet, and must they?

An atom or a product that isl cannot express is an unconstrained integer. That errs towards "they
may meet", so a proof that they must meet first makes sure that no such atom matters.

Integer programming can take any time at all, so each question has a budget. Past it two accesses
may meet, and are not proved to.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..symbolic.accesses import Condition, Junction, LoopScope, Opaque, depth_of
from ..symbolic.poly import Atom, Monomial, Poly, Steps, poly
from .equations import Pair

# A size is trivial if a loop has fewer iterations than this.
_ENOUGH = 8
_LARGE = 2**40  # it bounds the search for an example, and is beyond any real size
# For one question, in isl's own operations, which unlike seconds are the same on every machine.
# It lasts about 0.2 s. Python sees an interrupt only between isl's calls, so that bounds the wait.
_BUDGET = 200_000

T = TypeVar("T")


@dataclass(frozen=True)
class Relation:
    """How the two iterations differ: `gap` is not zero, and is at least `step` from it."""

    gap: Poly
    step: Poly | None = None


def different_iterations(pair: Pair, scope: LoopScope) -> Relation:
    counter = scope.counter
    assert counter and counter.steps
    return Relation(poly(pair.prime(counter)) - poly(counter), counter.steps.step)


def _within_budget(question: Callable[[], T], unknown: T) -> T:
    import islpy  # It takes 56 ms, and most programs never need it.

    context = islpy.DEFAULT_CONTEXT
    context.reset_operations()
    context.set_max_operations(_BUDGET)
    try:
        answer = question()
        islpy.Val.zero(context)  # This fails if the budget ran out and isl went on regardless.
        return answer
    except islpy.Error:
        return unknown
    finally:
        context.set_max_operations(0)


class _System:
    """Constraints in isl's syntax, with a name for every monomial."""

    def __init__(self) -> None:
        self.names: dict[Monomial, str] = {}
        self.facts: list[tuple[Atom, str]] = []  # what each operator means

    def text(self, value: Poly) -> str:
        terms = (f"{c}*{self._name(m)}" if m else str(c) for m, c in value.terms.items())
        return "(" + (" + ".join(terms).replace("+ -", "- ") or "0") + ")"

    def _name(self, monomial: Monomial) -> str:
        if monomial not in self.names:
            name = self.names[monomial] = f"v{len(self.names)}"
            if len(monomial) == 1 and (fact := self._meaning(monomial[0], name)):
                self.facts.append((monomial[0], fact))
        return self.names[monomial]

    def _meaning(self, atom: Atom, r: str) -> str | None:
        if atom.op not in ("min", "max", "/", "%", ">>", "&"):
            return None
        x, y, c = self.text(atom.args[0]), self.text(atom.args[1]), atom.args[1].constant or 0
        if atom.op in ("min", "max"):
            return f"{r} = {atom.op}({x}, {y})"
        if atom.op == "/" and c > 0:
            return f"(({x} >= 0 and {r} = floor({x}/{c})) or ({x} < 0 and {r} = ceil({x}/{c})))"
        if atom.op == "%" and c > 0:
            return f"(({x} >= 0 and {r} = {x} mod {c}) or ({x} < 0 and -{r} = (-{x}) mod {c}))"
        if atom.op == "%":
            once = f"({x} < {y} and {r} = {x}) or ({x} >= {y} and {r} = {x} - {y})"
            return f"({x} < 0 or {x} >= 2*{y} or {once})"
        if is_exact(atom):
            return f"{r} = floor({x}/{2**c})" if atom.op == ">>" else f"{r} = {x} mod {c + 1}"
        return None

    def condition(self, condition: Condition, primed: Callable[[Poly], Poly]) -> str:
        if isinstance(condition, Junction):
            parts = (self.condition(part, primed) for part in condition.parts)
            return "(" + f" {condition.op} ".join(parts) + ")"
        return "0 = 0" if isinstance(condition, Opaque) else f"{self.text(primed(condition))} >= 0"

    def domain(self, counter: Atom, steps: Steps, sure: bool) -> list[str]:
        if not (steps.low and steps.high and steps.step):
            return []
        v, start, step = (self.text(p) for p in (poly(counter), steps.start, steps.step))
        found = [f"{self.text(steps.low)} <= {v} <= {self.text(steps.high)}"]
        if steps.stride is None:
            found.append(f"{step} > 0" if steps.low == steps.start else f"{step} < 0")
            if sure:
                found.append(f"({v} = {start} or {v} = {start} + {step})")
        elif abs(steps.stride) > 1:
            found.append(f"({v} - {start}) mod {abs(steps.stride)} = 0")
        return found

    def relation(self, relation: Relation) -> str:
        gap = self.text(relation.gap)
        if relation.step is None or relation.step.constant is not None:
            return f"({gap} > 0 or {gap} < 0)"
        step = self.text(relation.step)
        return f"({gap} >= max({step}, -{step}, 1) or -{gap} >= max({step}, -{step}, 1))"

    def set(self, constraints: Iterable[str], order: list[Monomial] | None = None) -> Any:
        import islpy

        text = " and ".join([*constraints, *(fact for _, fact in self.facts), "0 = 0"])
        names = ", ".join(self.names[m] for m in order or self.names)
        return islpy.Set(f"{{ [{names}] : {text} }}")


def is_exact(atom: Atom) -> bool:
    """Whether isl knows all there is to know about it, given its arguments."""
    c = (atom.args[1].constant or 0) if len(atom.args) == 2 else 0
    if atom.op in ("/", "%", ">>", "&"):
        return c > 0 and (c < 63 if atom.op == ">>" else atom.op != "&" or c & (c + 1) == 0)
    return atom.op in ("counter", "min", "max")


def _sides(pair: Pair) -> list[tuple[Any, Callable[[Poly], Poly], Callable[[Atom], Atom]]]:
    return [(pair.first, lambda p: p, lambda a: a), (pair.second, pair.primed, pair.prime)]


def may_meet(pair: Pair, equations: list[Poly], relation: Relation | None) -> bool:
    system = _System()
    constraints = [f"{system.text(gap)} = 0" for gap in equations]
    for access, primed, prime in _sides(pair):
        for scope in access.scopes:
            if (counter := scope.counter) and (steps := counter.steps):
                steps = pair.primed_steps(steps) if prime == pair.prime else steps
                constraints += system.domain(prime(counter), steps, sure=False)
        # Leaving conditions out is safe, and their number makes isl's time grow quickly.
        conditions = [c for c in access.conditions if 0 < _size(c) <= 8][:4]
        constraints += [system.condition(c, primed) for c in conditions]
    for atom in pair.pinned:
        if len(atom.args) == 2 and atom.op != "load":
            other = Atom(atom + "'", atom.op, atom.depth, tuple(map(pair.primed, atom.args)))
            constraints.append(f"{system.text(poly(other) - poly(atom))} = 0")
    if relation is not None:
        constraints.append(system.relation(relation))
    if len(system.facts) > 8:
        return True
    return _within_budget(lambda: not system.set(dict.fromkeys(constraints)).is_empty(), True)


def _leaves(condition: Condition) -> list[Poly | Opaque]:
    if isinstance(condition, Junction):
        return [leaf for part in condition.parts for leaf in _leaves(part)]
    return [condition]


def _size(condition: Condition) -> int:
    return sum(isinstance(leaf, Poly) for leaf in _leaves(condition))


def _is_known(value: Poly | Opaque, depth: int) -> bool:
    """Whether isl can follow it as the loops from `depth` inwards run."""
    if isinstance(value, Opaque):
        return value.depth < depth
    return all(
        len(monomial) == 1
        and is_exact(monomial[0])
        and all(_is_known(arg, depth) for arg in monomial[0].args)
        for monomial in value.terms
        if any(atom.depth >= depth for atom in monomial)
    )


def pin_opaque(pair: Pair) -> bool:
    """Choose iterations in which what isl cannot follow is the same, as `idx[j]` is if `j` is."""
    atoms = [a for both in pair.subscripts() for p in both for a in p.all_atoms()]
    for atom in atoms:
        if atom.depth >= pair.depth and not is_exact(atom):
            inner = [a for a in poly(atom).all_atoms() if a.depth >= pair.depth]
            if any(a.op == "unknown" for a in inner):
                return False
            pair.pin([a for a in inner if a.op == "counter"])
    return True


def example(
    pair: Pair, relation: Relation | None, lowest: int, *, hopeful: bool = False
) -> dict[Monomial, int] | None:
    """Values with which they meet, if they do so at every size but the trivial ones.

    With `hopeful`, conditions on data are taken to hold.
    """
    depth, system = pair.depth, _System()
    equations = pair.equations(sufficient=True)
    if not all(_is_known(gap, depth) for gap in equations):
        return None
    meeting = [f"{system.text(gap)} = 0" for gap in equations]
    premise: list[str] = []
    periods = (a.args[1].constant or 0 for p in equations for a in p.atoms() if a.op in ("%", "&"))
    enough = max([_ENOUGH, *(2 * period + 2 for period in periods if period <= _ENOUGH**2)])
    wanted = {a for p in (*equations, *([relation.gap] if relation else ())) for a in p.all_atoms()}
    for access, primed, prime in _sides(pair):
        for condition in access.conditions:
            leaves = _leaves(condition)
            if not all(_is_known(leaf, depth) for leaf in leaves) or len(leaves) > 8:
                if not hopeful:
                    return None
                continue
            fixed = all(
                a.depth < depth and a.op != "counter"
                for leaf in leaves
                if isinstance(leaf, Poly)
                for a in leaf.all_atoms()
            )
            text = system.condition(condition, primed)
            meeting.append(text)
            premise += [text] if fixed or depth_of(condition) < depth else []
            wanted.update(a for p in leaves if isinstance(p, Poly) for a in primed(p).all_atoms())
        for scope in reversed(access.scopes):
            if scope.jump and scope.depth >= depth and not hopeful:
                return None
            if not (counter := scope.counter) or not (steps := counter.steps):
                continue
            steps = pair.primed_steps(steps) if prime == pair.prime else steps
            span = steps.span
            if span is None or not all(_is_known(p, depth) for p in steps.polys()):
                if prime(counter) in wanted or counter in pair.pinned:
                    return None
                continue
            domain = system.domain(prime(counter), steps, sure=True)
            meeting += domain
            premise += domain
            wanted.update(a for p in steps.polys() for a in p.all_atoms())
            if span.constant is None and steps.step:
                step = steps.step if steps.low == steps.start else -steps.step
                premise.append(f"{system.text(span)} >= {system.text(step * (enough - 1))}")
    if relation is not None:
        meeting.append(system.relation(relation))
    if len(system.facts) > 8 or len(meeting) > 40:
        return None
    meeting, premise = list(dict.fromkeys(meeting)), list(dict.fromkeys(premise))
    return _within_budget(lambda: _sample(system, meeting, premise, lowest), None)


def _sample(
    system: _System, meeting: list[str], premise: list[str], lowest: int
) -> dict[Monomial, int] | None:
    import islpy

    def given(monomial: Monomial) -> bool:
        return len(monomial) > 1 or not is_exact(monomial[0])

    sizes = [m for m in system.names if given(m)]
    order = sizes + sorted((m for m in system.names if not given(m)), key=_outer_first)

    def sizes_in(points: Any) -> Any:
        return points.project_out(islpy.dim_type.set, len(sizes), len(order) - len(sizes))

    meets, large = system.set(meeting, order), system.set(premise, order)
    if sizes and large.is_empty():
        return None  # the loops are never long, so nothing would be asked of the sizes
    if meets.is_empty() or not sizes_in(large).is_subset(sizes_in(meets)):
        return None
    box = [f"-{_LARGE} <= {name} <= {_LARGE}" for name in system.names.values()]
    natural = [f"{system.names[m]} >= {lowest}" for m in sizes]
    modest = [f"{name} >= -{_ENOUGH**2}" for name in system.names.values()]
    for more in (natural + premise, natural, modest, []):
        points = system.set(meeting + box + more, order)
        if not points.is_empty():
            point = points.lexmin().sample_point()
            values = (point.get_coordinate_val(islpy.dim_type.set, k) for k in range(len(order)))
            return {m: value.to_python() for m, value in zip(order, values, strict=True)}
    return None


def _outer_first(monomial: Monomial) -> tuple[bool, bool, int]:
    atom = monomial[0]
    return atom.op != "counter", atom.endswith("'"), atom.depth
