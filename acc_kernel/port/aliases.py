"""Which names may lead to the same memory, by the assignments and the calls of a whole program.

    double *a = malloc(n), *row = a + 8;    void scale(double *x);    scale(row);

`a` is an *origin*: the first name of its memory. `row` and `x` both have the origins {`a`}. Within
one procedure an array's *roots* are the names that bring it there: `a` for `row`, but `x` for `x`.
Neither the order of statements nor the place of a call is heeded, so origins are an over-estimate.
"""

from __future__ import annotations

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from .. import ir
from ..analysis.effects import holds_address
from ..ir.host import Invoke, Jump, Point, Use
from .arrays import Array, addressed, array_at, lent_to, named
from .survey import WORD, Call, Procedure, Survey


@dataclass(frozen=True)
class Assignment:
    """An array's name is given memory: that of `sources`, or new memory if there are none."""

    procedure: Procedure
    point: Point
    array: Array
    sources: tuple[Array, ...]

    @property
    def is_copy(self) -> bool:
        """The name then leads to the very start of its one source."""
        value = self.point.value and ir.uncast(self.point.value)
        return len(self.sources) == 1 and isinstance(value, ir.Ref | ir.Member)


class Aliases:
    def __init__(self, survey: Survey) -> None:
        self.assignments: dict[Array, list[Assignment]] = defaultdict(list)
        self.owners: dict[Array, Array] = {}  # of C++'s members, and of the elements of vectors
        self._assigned: dict[Array, set[Array]] = defaultdict(set)
        self._passed: dict[Array, set[Array]] = defaultdict(set)
        self._fresh: set[Array] = set()
        self._fresh_within: set[Array] = set()  # members that another procedure allocates
        self._given: set[Array] = set()  # those that may get memory with no assignment
        self._unknown: set[Array] = set()  # the parameters of calls that we do not see
        self._parameters: set[Array] = set()
        self._origins: dict[Array, frozenset[Array]] = {}
        self._bindings: dict[Call, dict[Array, list[Array]]] = {}
        self._survey = survey
        for procedure in survey.procedures:
            self._read(procedure)
        self._read_initialisers(survey)
        # What a procedure gives to `s->x`, it gives to that member of each structure that `s` is.
        for array in self.assignments:
            path = self.owners.get(array, array)
            for whole in self._starts(named(path.var), across_calls=True) if path.members else ():
                if (member := whole.within(path.members)) != array:
                    self._passed[member].update(self._assigned[array])
                    self._fresh_within |= {member} if path in self._fresh else set()
        # After `*out = p`, each pointer whose address `out` has leads where `p` does.
        for array in [each for each in self._parameters if _is_result(each.var)]:
            callers = list(self._passed.get(array, ()))
            for each in callers:
                callers += self._passed.get(each, set()).difference(callers)
            for each in callers:
                self._passed[each].update(self._assigned.get(array, ()))

    def _read(self, procedure: Procedure) -> None:
        parameters = {named(var) for var in procedure.outline.parameters if var}
        self._parameters |= parameters
        self._unknown |= parameters if procedure.is_called_unseen else set()
        for var, owner in procedure.outline.owners:
            whole = named(owner, () if var.name == owner.name else (var.name.rpartition(".")[2],))
            self.owners[named(var)] = whole
            self._passed[named(var)].add(whole)
            self._given.add(named(var))
        for step, after in itertools.pairwise([*procedure.steps, None]):
            if isinstance(step, Point):
                self._note(procedure, step, after)
            elif isinstance(step, Use) and step.whole and isinstance(step.var.type, ir.Pointer):
                code = procedure.code(step.pos.line, step.pos.line)
                if re.search(rf"[(,)]\s*&\s*{re.escape(step.var.name)}\s*[,)]", code):
                    self._given.add(named(step.var))
        for call in procedure.calls:
            for parameter, given in self.bindings(call).items():
                self._passed[parameter].update(given)
        for keeper, given in _stored(procedure):
            self._assigned[keeper].update(each for each in given if each != keeper)

    def _read_initialisers(self, survey: Survey) -> None:
        """Outside procedures, as in `double *now = a;` or `real, pointer :: now(:) => a`."""
        variables = (v for p in survey.procedures for each in p.variables.values() for v in each)
        shared = {v.name: v for v in variables if v.link_name and not isinstance(v.type, ir.Scalar)}
        for var in shared.values():
            source = survey.sources.get(var.pos.file)
            if source and holds_address(var.type):
                code = "\n".join(source.code.split("\n")[var.pos.line - 1 :])
                value = (
                    r"[^\n=]*=>(.*)"
                    if source.language == "fortran"
                    else r"[^;=]*=(\s*{[^;]*|[^,;]*)"
                )
                found = re.match(rf"(?i).*?\b{re.escape(var.name)}\b{value}", code)
                words = WORD.findall(found[1]) if found else ()
                others = {named(shared[w]) for w in words if w in shared} - {named(var)}
                self._assigned[named(var)] |= others

    def _note(self, procedure: Procedure, point: Point, after: object) -> None:
        is_part = isinstance(after, Use) and after.var is point.var and after.mode == "write"
        members = after.members if isinstance(after, Use) and is_part else ()
        members = members or _pointed(procedure, point, point.var, 0)
        array, value = array_at(point.var, members, True), point.value and ir.uncast(point.value)
        if isinstance(value, ir.Const):
            return
        is_told = value and not procedure.is_fortran
        sources = addressed(value) if is_told else self._lent(procedure, point)
        if isinstance(value, ir.Call) and not sources:
            sources = self._lent(procedure, point)
        code = procedure.code(*procedure.lines_at(point.pos.line)).lower()
        words = re.findall(r"=>\s*(\w+)\s*\(", code)
        callees = [call.callee for call in procedure.calls if call.line == point.pos.line]
        # An outline has no call for the function in Fortran's `p => f()`.
        callees += (p for p in self._survey.procedures if p.is_fortran and p.name in words)
        sources += [array for callee in callees for array in _returned(callee)]
        if not sources or isinstance(value, ir.Call):
            self._fresh.add(array)
        self._assigned[array].update(sources)
        self.assignments[array].append(Assignment(procedure, point, array, tuple(sources)))

    def _lent(self, procedure: Procedure, point: Point) -> list[Array]:
        """The targets, each with the members that its line names."""
        if point.var.selector:
            return [array_at(*point.var.selector, True)]
        uses = [s for s in procedure.steps if isinstance(s, Use) and s.pos[:2] == point.pos[:2]]
        return [
            array_at(var, members or _pointed(procedure, point, var, -1), True)
            for var in point.targets
            if not isinstance(var.type, ir.Scalar)
            for members in {u.members for u in uses if u.var is var and u.mode == "lend"} or {()}
        ]

    def bindings(self, call: Call) -> Mapping[Array, list[Array]]:
        """What each parameter may be given. One that we cannot tell gets all that is lent."""
        if call not in self._bindings:
            parameters, arguments = call.callee.outline.parameters, call.invoke.arguments
            known = {array for argument in arguments for array in addressed(argument)}
            others = [array for array in lent_to(call.caller, call.invoke) if array not in known]
            self._bindings[call] = {
                named(parameter): addressed(argument) if argument else others
                for parameter, argument in itertools.zip_longest(parameters, arguments)
                if parameter and not isinstance(parameter.type, ir.Scalar)
            }
        return self._bindings[call]

    def roots(self, array: Array) -> set[Array]:
        """The names by which it may have come into its procedure."""
        return set(self._starts(array, across_calls=False))

    def origins(self, array: Array) -> frozenset[Array]:
        if array not in self._origins:
            self._origins[array] = frozenset(self._starts(array, across_calls=True))
        return self._origins[array]

    def may_overlap(self, one: Array, other: Array) -> bool:
        mine, theirs = self.origins(one), self.origins(other)
        return bool(mine & theirs)

    def are_apart(self, one: Array, other: Array) -> bool:
        """Whether it is proved that they share no memory."""
        origins = self.origins(one) | self.origins(other)
        # A pointer that nothing is seen to set may have been set through its address.
        unseen = (
            o
            for o in origins
            if isinstance(o.type, ir.Pointer) and o not in self._fresh | self._fresh_within
        )
        is_known = all(origin in self.owners.values() for origin in unseen)
        is_known &= not any(named(origin.var) in self._unknown for origin in origins)
        return is_known and not self.may_overlap(one, other)

    def _starts(self, array: Array, across_calls: bool) -> list[Array]:
        found, starts = [array], []
        for each in found:
            sources = set()
            for at in range(len(each.members) + 1):
                prefix = named(each.var, each.members[:at])
                given = self._assigned.get(prefix, set())
                given = given | self._passed.get(prefix, set()) if across_calls else given
                # A structure that was given an array holds its address, in we know not what member.
                parts = {source: source.within(each.members[at:]) for source in given}
                sources |= {s if part.type == ir.VOID else part for s, part in parts.items()}
            whole = named(each.var)
            enters = whole in (self._unknown if across_calls else self._parameters)
            enters |= each in self._given and not (across_calls and each in self.owners)
            enters |= across_calls and each in self._fresh_within
            if enters or each in self._fresh or not sources - {each}:
                starts.append(each)
            found += sources.difference(found)
        return starts or found  # names that are only given each other's memory


def _stored(procedure: Procedure) -> Iterator[tuple[Array, list[Array]]]:
    """What may get addresses with no pointer assignment, and the arrays that those may be of.

    So it is in C++'s `table.push_back(a)`, and in Fortran's `view = box(a)` and `view = other`.
    """
    followed = {call.invoke for call in procedure.calls}
    for step in procedure.steps:
        if isinstance(step, Invoke) and step not in followed and not procedure.is_fortran:
            given = [array for argument in step.arguments for array in addressed(argument)]
            given += lent_to(procedure, step)
            for array in given[:1]:
                if isinstance(array.type, ir.Pointer) and isinstance(array.type.to, ir.Pointer):
                    yield array, given
        elif isinstance(step, Use) and step.mode == "write" and procedure.is_fortran:
            first, last = procedure.lines_at(step.pos.line)
            is_plain = "=>" not in procedure.code(first, last)
            if is_plain and _has_pointer(named(step.var, step.members).type):
                uses = (s for s in procedure.steps if isinstance(s, Use))
                arrays = (
                    array_at(u.var, u.members, True) for u in uses if first <= u.pos.line <= last
                )
                given = [each for each in arrays if not isinstance(each.type, ir.Scalar)]
                yield named(step.var, step.members), given


def _has_pointer(type: ir.Type) -> bool:
    """Whether it is a Fortran structure with a pointer component, or an array of such."""
    if isinstance(type, ir.Array | ir.View):
        return _has_pointer(ir.element_of(type))
    parts = [each.type for each in type.fields] if isinstance(type, ir.Struct) else []
    return any(
        part.may_alias if isinstance(part, ir.View) else _has_pointer(part) for part in parts
    )


def _is_result(parameter: ir.Var) -> bool:
    """Whether it may be the caller's own pointer, so that the callee can set that."""
    if isinstance(type := parameter.type, ir.Pointer):
        return isinstance(type.to, ir.Pointer) or parameter.reference or parameter.by_reference
    return isinstance(type, ir.View)


def _pointed(procedure: Procedure, point: Point, var: ir.Var, side: int) -> tuple[str, ...]:
    """The components of `var` on that side of Fortran's `s%p => t%u`, which the outline omits."""
    code = procedure.code(*procedure.lines_at(point.pos.line)).lower()
    if not procedure.is_fortran or "=>" not in code:
        return ()
    plain = re.sub(r"\s|(?<=\w)\([^()]*\)", "", code.split("=>")[side])
    found = re.search(rf"{re.escape(var.name.lower())}((%\w+)+)", plain)
    return tuple(found[1].split("%")[1:]) if found else ()


def _returned(procedure: Procedure) -> Iterator[Array]:
    """The globals whose addresses a function may return."""
    for step, after in itertools.pairwise([*procedure.steps, None]):
        if isinstance(step, Point) and procedure.is_fortran:
            yield from (named(var) for var in step.targets if var.link_name)
        if isinstance(step, Use) and step.var.link_name:
            is_returned = isinstance(after, Jump) and after.kind == "return"
            if (step.mode == "lend" and is_returned) or procedure.hands_out(step):
                yield array_at(step.var, step.members, True)
