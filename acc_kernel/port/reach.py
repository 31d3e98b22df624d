"""The part of a C array that the pieces in some lines reach, for one whose allocation is not known.

    for (k = 0; k < n; k++) <piece that writes a[k][0] to a[k][m-1]>

reaches `a[0:n]`. The analysis gives what each piece reaches, in the host's variables. Those are
followed through the host's loops and calls, to variables that do not change in these lines.
"""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from .. import ir
from ..analysis.memory.extents import Reach
from ..analysis.memory.footprints import HostScalars
from ..analysis.symbolic.accesses import Access, depth_of
from ..analysis.symbolic.places import Element
from ..analysis.symbolic.poly import ZERO, Atom, Poly, apply, poly, to_expr
from ..analysis.symbolic.ranges import extreme, never_negative
from ..ir.host import At, Choice, Invoke, Repeat, Step, Use, flattened
from ..ir.show import show
from ..schedule.regions import Region
from .arrays import Array, addressed, named
from .survey import Call, Procedure
from .touches import Touches, shared_accesses


class _Unknown(Exception):
    """The subscripts do not tell exactly. A section that is too long would touch other memory."""


class _Range(NamedTuple):
    low: Poly | None
    high: Poly
    is_reached: bool  # the program surely uses the element at `high`


def reached(
    touches: Touches, array: Array, procedure: Procedure, first: int, last: int
) -> str | None:
    """The sections to write after the array's name: one, or two for a table of pointers."""
    walk = _Walk(touches, array, procedure.is_fortran)
    try:
        walk.follow(procedure, _steps_in(procedure.outline.steps or (), first, last), walk.own, 0)
        bounds = [_section(each, walk.changed, procedure.is_fortran) for each in walk.ranges]
    except _Unknown:
        return None
    members = {each.var for site in procedure.sites for each in site.captures if each.owner}
    for part in (node for each in bounds for bound in each for node in ir.walk(bound)):
        if isinstance(part, ir.Member) and part.name in walk.changed_members:
            return None
        if isinstance(part, ir.Ref) and (var := part.var) not in members:
            is_later = not var.link_name and var.pos[:2] >= (procedure.file, first)
            is_later = is_later and var not in procedure.outline.parameters
            if is_later or not touches.survey.can_name(procedure, var):
                return None
    if isinstance(array.type, ir.View):
        last_index = show(bounds[0][1], "fortran")
        return f"({':,' * (array.type.rank - 1)}:{last_index})"
    return "".join(f"[{show(start, 'c')}:{show(count, 'c')}]" for start, count in bounds)


def fills(region: Region, var: ir.Var) -> bool:
    """Whether the region writes every element of an array of fixed size, and reads none."""
    element, accesses = ir.innermost(var.type), region.facts.by_root.get(var, [])
    size = ir.constant_of(ir.size_of(var.type))
    if not (size and isinstance(element, ir.Scalar)):
        return False
    if not all(access.writes and not access.conditions for access in accesses):
        return False
    footprints = [
        f
        for f in HostScalars(region.language == "fortran").region(region.facts)
        if f.key == (var, ())
    ]
    numbers = size // element.size
    for span in (footprint.span for footprint in footprints):
        lengths = [(high - low + 1).constant if low and high else 0 for low, high in span.ranges]
        if span.fill == "all" and lengths and math.prod(n or 0 for n in lengths) == numbers:
            return True
    return False


def _steps_in(steps: Sequence[Step], first: int, last: int) -> list[Step]:
    found: list[Step] = []
    for step in steps:
        if isinstance(step, Choice):
            found += (inner for arm in step.arms for inner in _steps_in(arm, first, last))
        elif isinstance(step, At):
            found += [step] if first <= step.site.directive.pos.line <= last else []
        elif isinstance(step, Repeat) and not (first <= step.pos.line and step.last_line <= last):
            found += _steps_in(step.body, first, last)
        elif isinstance(step, Repeat | Use | Invoke) and first <= step.pos.line <= last:
            found.append(step)
    return found


class _Walk:
    def __init__(self, touches: Touches, array: Array, is_fortran: bool) -> None:
        self._touches, self._array, self._scalars = touches, array, HostScalars(is_fortran)
        self._calls: list[Call] = []
        self._choices = 0  # that we are inside
        self.own = {array, *(root for root in touches.aliases.roots(array))}
        self.changed: set[ir.Var] = set()
        self.changed_members: set[str] = set()
        rank, type = 0, array.type
        while isinstance(type, ir.Pointer):
            rank, type = rank + 1, type.to
        self.ranges: list[list[_Range]] = [[] for _ in range(rank or 1)]

    def follow(
        self, procedure: Procedure, steps: Sequence[Step], names: Set[Array], depth: int
    ) -> None:
        """`names` are those of the procedure that lead to the array's first element."""
        for step in steps:
            match step:
                case Use(var, "write", _, (), (), _, value, declares) if ir.is_integer(var.type):
                    known = self._scalars.of(value) if declares else None
                    self._change(var, depth)
                    self._scalars.values |= {var: known} if known else {}
                case Use(var, "write" | "lend", _, (), ()) if ir.is_integer(var.type):
                    self._change(var, depth)
                case Use(_, "write" | "lend", _, (*_, member), ()):
                    self.changed_members.add(member)
                case Repeat(body, var, start, stop):
                    for use in flattened(body):
                        if (
                            isinstance(use, Use)
                            and use.mode != "read"
                            and ir.is_integer(use.var.type)
                        ):
                            self._change(use.var, depth + 1)
                    if var:
                        self._scalars.count(var, start, stop, depth + 1)
                    self.follow(procedure, body, names, depth + 1)
                case Choice(arms):
                    self._choices += 1
                    for arm in arms:
                        self.follow(procedure, arm, names, depth)
                    self._choices -= 1
                case At():
                    self._piece(step, names)
                case Invoke():
                    for call in (call for call in procedure.calls if call.invoke is step):
                        self._call(call, names, depth)

    def _change(self, var: ir.Var, depth: int) -> None:
        self.changed.add(var)
        self._scalars.change(var, depth)

    def _call(self, call: Call, names: Set[Array], depth: int) -> None:
        if call in self._calls:
            raise _Unknown
        inside = set(names)
        for parameter, argument in zip(
            call.callee.outline.parameters, call.invoke.arguments, strict=False
        ):
            whole = argument and ir.uncast(argument)
            if parameter and ir.is_integer(parameter.type):
                self._change(parameter, depth)
                known = self._scalars.of(argument)
                self._scalars.values |= {parameter: known} if known else {}
            elif parameter and _is_start(whole):
                given = addressed(whole)[:1]
                inside |= {
                    named(parameter, name.members[len(each.members) :])
                    for each in given
                    for name in names
                    if name.key == each.key and name.members[: len(each.members)] == each.members
                }
        self._calls.append(call)
        self.follow(call.callee, call.callee.outline.steps or (), inside, depth)
        self._calls.pop()

    def _piece(self, step: At, names: Set[Array]) -> None:
        region, aliases = self._touches.survey.region_of[step.site], self._touches.aliases
        for array, access in shared_accesses(region):
            lifted = [array]
            for call in reversed(self._calls):
                lifted = [outer for each in lifted for outer in self._touches.in_caller(each, call)]
            if not any(aliases.roots(each) & self.own for each in lifted):
                continue
            if array not in names or access.place.vague:
                raise _Unknown
            reach = Reach(access.scopes, access.conditions)
            steps = (scope.counter and scope.counter.steps for scope in access.scopes)
            is_whole = all(each and each.stride in (1, -1) for each in steps)
            is_sure = is_whole and reach.sure and all(map(depth_of, access.conditions))
            # A read of a pointer in a table has only the first subscript.
            for found, subscript in zip(self.ranges, _subscripts(array, access), strict=False):
                low, high = (
                    self._scalars.from_region(
                        subscript and extreme(subscript, upper, 1, reach.limits)
                    )
                    for upper in (False, True)
                )
                high = high and high.map(self._outside)
                if (most := high and extreme(high, True)) is None:
                    raise _Unknown
                # A condition of the host may be there to keep the last iteration within the array.
                is_reached = is_sure and not (self._choices and most != high)
                found.append(_Range(low and extreme(low, False), most, is_reached))

    def _outside(self, atom: Atom) -> Poly | Atom:
        """A member such as `s->n`, as the procedure that the walk started in writes it."""
        expr = atom.expr
        if not (atom.op.startswith("load") and expr):
            return atom
        for call in reversed(self._calls):
            pairs = zip(call.callee.outline.parameters, call.invoke.arguments, strict=False)
            given = {var: argument for var, argument in pairs if var and argument}
            expr = ir.rewrite(ir.substitute(expr, given), _without_detour)
        return self._scalars.of(expr) or atom


def _is_start(argument: ir.Expr | None) -> bool:
    """Whether it is the address of a whole array or structure, and not of a later element."""
    whole = argument.operand if isinstance(argument, ir.AddressOf) else argument
    return isinstance(whole, ir.Ref | ir.Member)


def _without_detour(node: ir.Node) -> ir.Node:
    """`*&s` is `s`."""
    match node:
        case ir.Index(ir.AddressOf(operand), (index,)) if ir.constant_of(index) == 0:
            return operand
    return node


def _subscripts(array: Array, access: Access) -> Iterator[Poly | None]:
    """The slowest subscript in the array, and in each block that it points to."""
    path = access.place.path
    names = [at for at, step in enumerate(path) if isinstance(step, str)]
    start = names[len(array.members) - 1] + 1 if array.members else 0
    for step in itertools.takewhile(lambda step: not isinstance(step, str), path[start:]):
        if isinstance(step, Element):
            yield step.subscripts[0] if step.subscripts else ZERO if step.offset == ZERO else None


def _section(
    ranges: Sequence[_Range], changed: Set[ir.Var], is_fortran: bool
) -> tuple[ir.Expr, ir.Expr]:
    """Its start, and its length or, in Fortran, its end. It starts at 0, or plainly before."""
    starts = (each.low.constant for each in ranges if each.low and each.is_reached)
    start = poly(min([0, *filter(None, starts)]))
    ends = list(
        dict.fromkeys(end for each in ranges if each.is_reached for end in _cases(each.high))
    )
    doubtful = (end for each in ranges if not each.is_reached for end in _cases(each.high))
    if not ends or not all(any(_is_at_least(end, other) for end in ends) for other in doubtful):
        raise _Unknown
    ends = [one for one in ends if not any(e != one and _is_at_least(e, one) for e in ends)]
    end = functools.reduce(lambda one, other: apply("max", one, other), ends)
    first, second = (
        to_expr(each, for_launch=False) for each in (start, end if is_fortran else end + 1 - start)
    )
    if first is None or second is None or not changed.isdisjoint(ir.free_variables(second)):
        raise _Unknown
    return first, second if is_fortran else ir.rewrite(second, _without_intrinsics)


def _cases(value: Poly) -> list[Poly]:
    """Polynomials whose greatest is `value`."""
    for atom in value.atoms():
        factor, rest = value.split(atom)
        if atom.op == "max" and (factor.constant or 0) > 0:
            return [case for argument in atom.args for case in _cases(factor * argument + rest)]
    return [value]


def _is_at_least(one: Poly, other: Poly) -> bool:
    """Whether `one >= other`, where the variables are sizes: at least 1."""
    gap = one - other
    if never_negative(gap) or any(atom.op != "unknown" for atom in gap.atoms()):
        return never_negative(gap)
    shifted = gap.map(lambda atom: poly(atom) + 1)
    return all(factor >= 0 for factor in shifted.terms.values())


def _without_intrinsics(node: ir.Node) -> ir.Node:
    """C has no `min` or `max`."""
    if isinstance(node, ir.Intrinsic) and node.name in ("min", "max"):
        one, other = node.args
        test = ir.Binary(">" if node.name == "max" else "<", one, other, type=ir.INT)
        return ir.Conditional(test, one, other, type=node.type)
    return node
