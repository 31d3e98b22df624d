"""Which arrays each line of a procedure uses, on the host or on the device, with all that it calls.

    void show(double *x) { printf("%g", x[0]); }    ...    show(a + 1);

The last line has one touch: the host reads `a`. An array that the caller has no name for, such as
a local one of the callee, keeps the callee's name, and is known in the caller by its origins.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from .. import ir
from ..analysis.symbolic.accesses import Access
from ..analysis.symbolic.places import Element
from ..analysis.symbolic.poly import ZERO
from ..ir.host import Invoke, Point, Use
from ..schedule.regions import Region
from .aliases import Aliases
from .arguments import elements_lent, repacked
from .arrays import Array, addressed, array_at, is_structure_with_addresses, lent_to, named
from .hidden import ELSEWHERE, Hidden
from .pieces import Piece
from .reshaping import may_resize, reshaped_by
from .survey import Call, Procedure, Survey

_RELEASES = ("free", "realloc", "move_alloc", "munmap")
# Of the library's procedures that only read through their arguments, those that programs use most.
_ONLY_READS = re.compile(
    r"operator<<|f?printf|f?puts|fwrite|memcmp|strlen|strn?cmp|(?i:mpi_[bsr]?send)"
)
_PRINTING = re.compile(r"\s*(std::)?c(out|err)\s*<<(?:[^;=&(+-]|[+-](?![+-]))*;\s*")
_DELETING = r"\b(delete\s*(\[\s*\])?|free\s*\()\s*{0}\b"
# A statement that the outline cannot follow moves an array only by one of these forms.
_MOVING = r"&\s*{0}\b(?!\s*[\[.]|\s*->)|\b{0}\s*=[^=]|\brealloc\b"
_RESHAPING = re.compile(r"(?is)=.*(\[|\(/|\b(pack|reshape|spread|transpose)\b)")


@dataclass(frozen=True)
class Touch:
    """A "move" gives the array other memory, or releases it. With no `array` it may be of any."""

    array: Array | None
    kind: Literal["read", "write", "move"]
    line: int
    piece: Piece | None = None  # None on the host
    call: Call | None = None  # of this procedure, within which it happens
    is_deep: bool = False  # it may reach all that the pointers in a structure lead to
    may_reshape: bool = False  # a write that is a move too, if the shapes in `a = b` differ


class Touches:
    """`declared` are the globals that routines use. A number among them counts as an array."""

    def __init__(
        self, survey: Survey, pieces: Mapping[Region, Piece], declared: Set[Array]
    ) -> None:
        self.survey, self.aliases, self.declared = survey, Aliases(survey), declared
        self.pieces, self._hidden = pieces, Hidden(survey)
        self._known: dict[Procedure, list[Touch]] = {}
        with_pieces = [each for each in survey.procedures if each.sites]
        for procedure in with_pieces:
            with_pieces += {call.caller for call in procedure.callers}.difference(with_pieces)
        self.leading = set(with_pieces)  # the procedures that have pieces, or call one that has
        self._has_unseen_pieces = any(each.is_called_unseen for each in with_pieces)

    def of(self, procedure: Procedure, first: int = 0, last: int | None = None) -> list[Touch]:
        if procedure not in self._known:
            self._known[procedure] = [Touch(None, "move", 0)]  # what a recursive call finds
            self._known[procedure] = list(dict.fromkeys(self._find(procedure)))
        touches = self._known[procedure]
        return touches if last is None else [t for t in touches if first <= t.line <= last]

    def meets(self, touch: Touch, array: Array) -> bool:
        """Whether it may be of the array's memory."""
        if touch.array is None:
            return True
        if touch.array == ELSEWHERE:
            return any(self.meets(each, array) for each in self._exposing)
        if not touch.is_deep:
            return self.aliases.may_overlap(touch.array, array)
        return any(
            outer.key == inner.key and inner.members[: len(outer.members)] == outer.members
            for outer in self.aliases.origins(touch.array)
            for inner in self.aliases.origins(array)
        )

    def has_escaped(self, array: Array) -> bool:
        """Whether any line may use it, by a name that cannot be traced to it."""
        return any(self.aliases.may_overlap(each, array) for each in self._hidden.escaped)

    @cached_property
    def _exposing(self) -> set[Touch]:
        """The touches of what a hidden line may reach."""
        found: list[Touch] = []
        for procedure in self.survey.procedures:
            touches = self.of(procedure)
            is_unseen = procedure.is_called_unseen and self._hidden.is_ever_called(procedure)
            if is_unseen or procedure.name in self._hidden.in_lambdas:
                found += touches
            captured = (v for n in self._hidden.in_lambdas for v in procedure.variables.get(n, ()))
            found += (Touch(named(var), "write", 0, is_deep=True) for var in captured)
            for line in (t.line for t in touches if t.array == ELSEWHERE and not t.call):
                lines = procedure.lines_at(line)
                # But for MPI's, a Fortran procedure keeps no address that it is given.
                if not procedure.is_fortran or "mpi_" in procedure.code(*lines).lower():
                    found += (t for t in self.of(procedure, *lines) if t.is_deep and not t.call)
        return {
            Touch(t.array, "write", 0, is_deep=t.is_deep)
            for t in found
            if t.array and t.array != ELSEWHERE
        }

    def later(self, procedure: Procedure, first: int, last: int) -> Iterator[Touch]:
        """All that may follow these lines. In a loop, that includes their own."""
        yield from self._elsewhere(procedure, first, last, True, set())
        yield from self._unseen()

    def earlier(self, procedure: Procedure, first: int, last: int) -> Iterator[Touch]:
        yield from self._elsewhere(procedure, first, last, False, set())
        yield from self._unseen()

    def _unseen(self) -> Iterator[Touch]:
        """Those that may happen at any time, as in a handler or through a pointer."""
        return (
            t for each in self.survey.procedures if each.is_called_unseen for t in self.of(each)
        )

    def _elsewhere(
        self, procedure: Procedure, first: int, last: int, after: bool, seen: set[Call]
    ) -> Iterator[Touch]:
        loops = procedure.loops_around(first, last)
        for touch in self.of(procedure):
            in_loop = any(loop.pos.line <= touch.line <= loop.last_line for loop in loops)
            if (
                in_loop
                or procedure.has_goto
                or (touch.line > last if after else touch.line < first)
            ):
                yield touch
        if procedure.is_called_unseen:
            yield Touch(None, "write", 0)
        for call in (call for call in procedure.callers if call not in seen):
            seen.add(call)
            start, end = call.caller.lines_at(call.line)
            is_repeated = any(start <= loop.pos.line <= end for loop in call.caller.loops)
            yield from (
                t for t in self.of(call.caller, start, end) if is_repeated or t.call is not call
            )
            yield from self._elsewhere(call.caller, start, end, after, seen)

    def _find(self, procedure: Procedure) -> Iterator[Touch]:
        for site in procedure.sites:
            region = self.survey.region_of[site]
            piece = self.pieces[region]
            for array, writes in device_arrays(region, piece, self.declared):
                yield Touch(array, "write" if writes else "read", piece.pos.line, piece)
        yield from (Touch(ELSEWHERE, "write", n) for n in sorted(self._hidden.lines(procedure)))
        followed = {call.invoke for call in procedure.calls}
        for step in procedure.steps:
            if isinstance(step, Use):
                yield from self._use(procedure, step)
            elif isinstance(step, Invoke) and (step not in followed or not step.name):
                yield from self._unfollowed(procedure, step)
        for assignment in (a for each in self.aliases.assignments.values() for a in each):
            is_renamed = assignment.sources and not assignment.array.members
            is_table = (
                isinstance(assignment.point.var.type, ir.Pointer) and not assignment.point.value
            )
            if assignment.procedure is procedure and (not is_renamed or is_table):
                yield Touch(assignment.array, "move", assignment.point.pos.line, is_deep=True)
        for call in procedure.calls:
            yield from (Touch(array, kind, call.line) for array, kind in elements_lent(call))
            if call.callee in self.leading:
                yield from (Touch(array, "move", call.line) for array in repacked(call))
            for touch in self.of(call.callee):
                outer = self.in_caller(touch.array, call) if touch.array else [None]
                yield from (replace(touch, array=a, line=call.line, call=call) for a in outer)

    def in_caller(self, array: Array, call: Call) -> list[Array]:
        """The caller's names for an array of the callee."""
        bindings, found = self.aliases.bindings(call), []
        for root in self.aliases.roots(array):
            owner = self.aliases.owners.get(root)
            if owner and (objects := bindings.get(named(owner.var))):  # in or of a parameter
                parts = {whole: each for each, whole in self.aliases.owners.items()}
                found += [parts.get(part := each.within(owner.members), part) for each in objects]
            else:
                found += [
                    each.within(root.members) for each in bindings.get(named(root.var), ())
                ] or [root]
        return found

    def _use(self, procedure: Procedure, use: Use) -> Iterator[Touch]:
        var, line = use.var, use.pos.line
        if isinstance(var.type, ir.Scalar) and named(var) not in self.declared:
            # It may be another name for an element, as in `double &x = a[3]`.
            others = (
                a for each in self.aliases.assignments.get(named(var), ()) for a in each.sources
            )
            kind: Literal["read", "write"] = "read" if use.mode == "read" else "write"
            yield from (Touch(array, kind, line) for array in others)
            return
        if may_resize(procedure, use, named(var) in self.aliases.owners):
            yield Touch(array_at(var, use.members, True), "move", line, is_deep=True)
        if use.mode != "lend":
            last = named(var, use.members).type
            array = array_at(var, use.members, bool(use.subscripts) or isinstance(last, ir.View))
            if use.subscripts or use.members or not isinstance(var.type, ir.Pointer):
                is_written = use.mode == "write" or procedure.hands_out(use)
                # Fortran copies a structure with its allocatable components.
                is_deep = procedure.is_fortran and is_structure_with_addresses(last)
                yield Touch(array, "write" if is_written else "read", line, is_deep=is_deep)
                if is_deep and is_written:
                    yield Touch(array, "move", line, is_deep=True)
            if use.mode == "write" and not use.subscripts and isinstance(array.type, ir.View):
                lines = procedure.lines_at(line)
                if _RESHAPING.search(procedure.code(*lines)) or self._may_allocate(array):
                    yield Touch(array, "move", line)
                elif reshaped_by(self.survey, procedure, *lines):
                    yield Touch(array, "write", line, may_reshape=True)
        elif not self._is_followed(procedure, use):
            array, code = (
                array_at(var, use.members, True),
                procedure.code(*procedure.lines_at(line)),
            )
            name = re.escape(var.name)
            is_released = use.taker == ("free", 0) or re.search(_DELETING.format(name), code)
            moves = is_released or (use.whole and re.search(_MOVING.format(name), code))
            moves = moves or (procedure.is_fortran and "move_alloc" in code.lower())
            if moves and not isinstance(var.type, ir.Array | ir.Scalar):
                yield Touch(array, "move", line, is_deep=True)
            if not is_released:
                is_source = use.taker in (("memcpy", 1), ("memmove", 1)) or _PRINTING.fullmatch(
                    code
                )
                yield Touch(array, "read" if is_source else "write", line, is_deep=True)

    def _may_allocate(self, array: Array) -> bool:
        """Whether it is an allocatable that no `allocate` names: `a = b` gives it memory."""
        if array.members:
            allocation = rf"(?i)\ballocate\b.*%\s*{array.members[-1]}\b"
            return not any(re.search(allocation, s.code) for s in self.survey.sources.values())
        return array in self.aliases.origins(array) and array not in self.aliases.assignments

    def _is_followed(self, procedure: Procedure, use: Use) -> bool:
        """Whether a call or an assignment takes this address, and so says what becomes of it."""
        if use.taker:
            return False
        steps = procedure.steps
        start = next(at for at, step in enumerate(steps) if step is use)
        last = procedure.lines_at(use.pos.line)[1]
        for step in steps[start:]:
            if isinstance(step, Use | Point | Invoke) and step.pos.line > last:
                break
            if isinstance(step, Point) and use.var in (step.var, *step.targets):
                return bool(step.value) or procedure.is_fortran or not use.whole
            if isinstance(step, Invoke) and step.name and step.arguments:
                if None in step.arguments or any(
                    use.var in ir.free_variables(a) for a in step.arguments if a
                ):
                    return True
        return False

    def _unfollowed(self, procedure: Procedure, invoke: Invoke) -> Iterator[Touch]:
        """A call of the library, or of a procedure that has no outline."""
        line, name = invoke.pos.line, invoke.name
        given = [array for argument in invoke.arguments for array in addressed(argument)]
        given += lent_to(procedure, invoke) if None in invoke.arguments else []
        is_pointer = not name or name in procedure.variables
        if name in self.survey.unread or (self._has_unseen_pieces and (given or is_pointer)):
            yield Touch(None, "move", line)
        for array in given:
            if name in _RELEASES or name == "swap" and not isinstance(array.type, ir.Pointer):
                yield Touch(array, "move", line, is_deep=name != "free")
            elif name != "swap":
                yield Touch(
                    array, "read" if _ONLY_READS.fullmatch(name) else "write", line, is_deep=True
                )
        for argument in invoke.arguments if name != "swap" else ():
            match argument and ir.uncast(argument):
                case ir.AddressOf(operand) if isinstance(operand.type, ir.Pointer):
                    yield from (Touch(array, "move", line) for array in addressed(operand))


def shared_accesses(region: Region) -> Iterator[tuple[Array, Access]]:
    """A region's accesses to what the host has too."""
    run = region.facts.run
    for access in run.accesses:
        root, path = access.place.root, access.place.path
        if (
            root is None
            or root in run.homes
            and root not in {v.var for v in region.variables.values()}
        ):
            continue
        if access.is_scalar and not isinstance(root.type, ir.Scalar):
            continue  # the address itself
        follows = bool(path) and not isinstance(path[-1], str)
        yield array_at(root, access.place.members, follows), access


def device_arrays(
    region: Region, piece: Piece, declared: Set[Array]
) -> Iterator[tuple[Array, bool]]:
    """The arrays that must be on the device for it, each with whether it may write there."""
    found: dict[Array, bool] = {}
    for array, access in shared_accesses(region):
        var = array.var
        is_number = isinstance(var.type, ir.Scalar) and array not in declared
        is_constant = var.synthetic or (var.constant and isinstance(var.type, ir.Scalar))
        if not (is_number or is_constant or var.name in piece.private_arrays):
            found |= {holder: found.get(holder, False) for holder in array.holders()}
            found[array] = found.get(array, False) or access.writes
    # The analysis lists no read of a number that the region does not change.
    used = (named(variable.var) for variable in region.variables.values() if variable.is_number)
    return iter(({array: False for array in used if array in declared} | found).items())


def is_deep_copy(access: Access) -> bool:
    """Whether it follows a pointer in an element of an array of structures, as `p[i].x[j]` does."""
    root, path = access.place.root, access.place.path
    if root is None:
        return True
    depth = (
        len(array_at(root, access.place.members, not isinstance(path[-1], str)).members)
        if path
        else 0
    )
    names = [at for at, step in enumerate(path) if isinstance(step, str)]
    before = path[: names[depth - 1]] if depth else ()
    return any(isinstance(step, Element) and step.offset != ZERO for step in before)
