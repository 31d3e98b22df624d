"""How many elements a C pointer leads to, in the words of its allocation.

    n = 100; a = malloc(2 * n * sizeof *a); relax(a, n);    void relax(double *x, int m)

`a` has `2*n` elements wherever `n` has that value still, and so in `relax` `x` has `2*m`. The count
is taken from the user's line, so that a macro stays a macro.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from .. import ir
from ..ir.host import Use
from ..source.brackets import group_end, listed_in
from .aliases import Aliases, Assignment
from .allocations import count_in, element_of
from .arrays import Array, addressed, named
from .survey import WORD, Call, Procedure, Survey, is_same_global

_OWN = "@"  # stands for `s->` or `s.`, in the count of a member of `s`
_MEMBER = re.compile(r"(?:->|\.)\s*\w+")


class Size(NamedTuple):
    text: str
    home: Procedure  # in which the words of the text have their meaning


class Sizes:
    def __init__(self, survey: Survey, aliases: Aliases) -> None:
        self._survey, self._aliases = survey, aliases

    def count(self, array: Array, procedure: Procedure) -> str | None:
        """As the procedure can write it, if every allocation that the array may have agrees."""
        counts = list(self._counts(array, procedure, set()))
        compact = {count and re.sub(r"(?<!\w) | (?!\w)", "", count) for count in counts}
        return compact.pop() if len(compact) == 1 else None

    def _counts(self, array: Array, procedure: Procedure, seen: set[Array]) -> Iterator[str | None]:
        if array in seen:
            return
        seen = seen | {array}
        if isinstance(array.type, ir.Array) and not array.members:
            yield self._moved(self._declared(array.var, procedure), procedure)
            return
        if array.members:
            yield self._of_member(array, procedure)
            return
        assignments = self._aliases.assignments.get(array, [])
        for each in assignments:
            if each.is_copy:
                for count in self._counts(each.sources[0], each.procedure, seen):
                    yield self._moved(Size(count, each.procedure) if count else None, procedure)
            else:
                yield self._moved(self._allocated(each), procedure)
        is_parameter = array.var in procedure.outline.parameters
        if procedure.is_called_unseen if is_parameter else not assignments:
            yield None
        for call in procedure.callers if is_parameter else ():
            given = call.invoke.arguments[procedure.outline.parameters.index(array.var) :][:1]
            whole = given[0] and ir.uncast(given[0]) if given else None
            if not isinstance(whole, ir.Ref) or element_of(whole.type) != element_of(array.type):
                yield None
                continue
            for count in self._counts(addressed(whole)[0], call.caller, seen):
                yield count and self._in_callee(count, call)

    def _declared(self, var: ir.Var, procedure: Procedure) -> Size | None:
        """The first dimension of an array's declaration."""
        code = procedure.code(var.pos.line, var.pos.line) if var.pos.file == procedure.file else ""
        found = re.search(rf"\b{re.escape(var.name)}\s*\[([^][]+)\]", code)
        home = self._survey.procedure_at(*var.pos[:2]) or procedure
        return (
            Size(found[1].strip(), home)
            if found and self._is_settled(found[1], home, var.pos.line)
            else None
        )

    def _allocated(self, assignment: Assignment) -> Size | None:
        procedure, count = assignment.procedure, count_in(assignment)
        if not count or _MEMBER.search(count):
            return None
        is_settled = self._is_settled(count, procedure, assignment.point.pos.line)
        return Size(count, procedure) if is_settled else None

    def _of_member(self, array: Array, procedure: Procedure) -> str | None:
        """`s.n` for `s.x`, if each structure of its type gets `x = malloc(n * ...)` and `n = n`."""
        alike = [
            assignment
            for each, assignments in self._aliases.assignments.items()
            if each.members[-1:] == array.members[-1:] and _parent_name(each) == _parent_name(array)
            for assignment in assignments
        ]
        counts = {self._in_members(each, procedure) for each in alike}
        count = counts.pop() if len(counts) == 1 else None
        return count and count.replace(_OWN, array.text.removesuffix(array.members[-1]))

    def _in_members(self, assignment: Assignment, user: Procedure) -> str | None:
        """The count of a member's allocation, in terms of the members beside it."""
        home, line = assignment.procedure, assignment.point.pos.line
        own = assignment.array.text.removesuffix(assignment.array.members[-1])
        count = "".join((count_in(assignment) or "").split()).replace(own, _OWN)
        code = "".join(home.code(home.body.first, home.body.last).split())
        for word in dict.fromkeys(WORD.findall(re.sub(rf"{_OWN}\w+", "", count))):
            stored = re.search(rf"(?<![\w.>]){re.escape(own)}(\w+)={word};", code)
            is_fixed = (
                sum(1 for var in home.variables.get(word, ()) for _ in self._changes(var)) <= 1
            )
            if stored and is_fixed and self._is_settled(word, home, line):
                count = re.sub(rf"(?<![\w{_OWN}]){word}\b", _OWN + stored[1], count)
            elif not (self._is_shared(word, home, user) and self._is_settled(word, home, line)):
                return None
        sizes = set(re.findall(rf"{_OWN}(\w+)", count))
        writes = [
            (procedure, step)
            for procedure in self._survey.procedures
            for step in procedure.steps
            if isinstance(step, Use)
            and step.mode != "read"
            and sizes.intersection(step.members[-1:])
            if _parent_name(named(step.var, step.members)) == _parent_name(assignment.array)
        ]
        # In the procedure that sets them, the members may not have their values yet.
        is_set_once = len(writes) == len(sizes) and all(
            each is home is not user for each, _ in writes
        )
        return count if count and is_set_once and not _MEMBER.search(count) else None

    def _is_settled(self, text: str, procedure: Procedure, line: int) -> bool:
        """Whether no variable in the text changes once this line has run."""
        if re.search(r"\w\s*\(|\[|\+\+|--", re.sub(r"\bsizeof\b", "", text)):
            return False
        loops = procedure.loops_around(line, line)
        start = min((loop.pos.line for loop in loops), default=line)
        for var in (v for word in WORD.findall(text) for v in procedure.variables.get(word, ())):
            for home, use in self._changes(var):
                if home is procedure:
                    if use.pos.line > start or use.pos.line == start and loops:
                        return False
                elif not self._runs_before(home, use.pos.line, procedure, line):
                    return False
        return True

    def _changes(self, var: ir.Var) -> Iterator[tuple[Procedure, Use]]:
        for procedure in self._survey.procedures:
            for step in procedure.steps:
                if isinstance(step, Use) and (step.var is var or is_same_global(step.var, var)):
                    code = procedure.code(step.pos.line, step.pos.line)
                    is_lent = (
                        re.search(rf"(&|>>)\s*{re.escape(var.name)}\b", code)
                        or procedure.calls
                        and any(call.line == step.pos.line for call in procedure.calls)
                    )
                    if step.mode == "write" or (step.mode == "lend" and is_lent):
                        yield procedure, step

    def _runs_before(self, one: Procedure, line: int, other: Procedure, other_line: int) -> bool:
        """Whether a line surely runs before another. Each must have one chain of calls to it."""
        chains = [_chain(one, line), _chain(other, other_line)]
        for (procedure, mine), (same, theirs) in zip(*chains, strict=False):
            if procedure is not same or procedure.loops_around(
                min(mine, theirs), max(mine, theirs)
            ):
                return False
            if mine != theirs:
                return mine < theirs
        return False

    def _moved(self, size: Size | None, procedure: Procedure) -> str | None:
        """The text, if its words mean the same in this procedure."""
        if size is None or size.home is procedure:
            return size and size.text
        is_shared = all(
            self._is_shared(word, size.home, procedure) for word in WORD.findall(size.text)
        )
        return size.text if is_shared else None

    def _is_shared(self, word: str, home: Procedure, other: Procedure) -> bool:
        everywhere = (
            var for each in self._survey.procedures for var in each.variables.get(word, ())
        )
        if variables := home.variables.get(word) or [var for var in everywhere if var.link_name]:
            return all(var.link_name and self._survey.can_name(other, var) for var in variables)
        # It is a macro or a constant, unless either procedure declares it.
        declared = (
            re.search(rf"\b{word}\s*=[^=]", p.code(p.body.first, p.body.last))
            for p in (home, other)
        )
        is_known = home.file == other.file or word in WORD.findall(other.code(1, other.body.last))
        return is_known and word not in other.variables and not any(declared)

    def _in_callee(self, count: str, call: Call) -> str | None:
        """The caller's count, with the parameters in place of the arguments."""
        caller, callee = call.caller, call.callee
        code = caller.code(call.line, caller.around(call.line)[-1].last)
        calls = list(re.finditer(rf"\b{re.escape(callee.name)}\s*(?:<[^()]*>\s*)?\(", code))
        names: list[dict[str, str]] = []
        for opening in (found.end() - 1 for found in calls):
            typed = listed_in(code[opening + 1 : group_end(code, opening) - 1])
            names.append(
                {
                    "".join(argument.split()): parameter.name
                    for parameter, argument in zip(callee.outline.parameters, typed, strict=False)
                    if parameter
                    and ir.is_integer(parameter.type)
                    and not any(self._changes(parameter))
                }
            )
        given = dict(set.intersection(*(set(each.items()) for each in names))) if names else {}
        if whole := given.get("".join(count.split())):
            return whole
        if all(
            word in given or self._is_shared(word, caller, callee) for word in WORD.findall(count)
        ):
            return WORD.sub(lambda word: given.get(word[0], word[0]), count)
        return None


def _parent_name(member: Array) -> str:
    """Of the structure that it is in. Files that share a type give it one name."""
    type = named(member.var, member.members[:-1]).type
    while isinstance(type, ir.Pointer | ir.Array):
        type = ir.element_of(type)
    return type.name if isinstance(type, ir.Struct) else ""


def _chain(procedure: Procedure, line: int) -> list[tuple[Procedure, int]]:
    """The calls that lead to a line, outermost first, as far up as there is only one."""
    chain = [(procedure, line)]
    while len(callers := chain[0][0].callers) == 1 and callers[0].caller not in dict(chain):
        chain.insert(0, (callers[0].caller, callers[0].line))
    return chain
