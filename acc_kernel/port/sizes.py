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
from ..advice.sections import ALLOCATION, allocated_count
from ..ir.host import Use
from ..source.brackets import group_end, listed_in
from .arrays import Aliases, Array, Assignment, addressed
from .survey import WORD, Call, Procedure, Survey, is_same_global

_WITHOUT_VALUES = r"(\bmalloc\b|\bnew\s+(double|float|int|long)\s*\[[^]]*\]\s*[;,])"


class Size(NamedTuple):
    text: str
    home: Procedure  # in which the words of the text have their meaning


class Sizes:
    def __init__(self, survey: Survey, aliases: Aliases) -> None:
        self._survey, self._aliases = survey, aliases

    def count(self, array: Array, procedure: Procedure) -> str | None:
        """As the procedure can write it, if every allocation that the array may have agrees."""
        counts = {
            count and count.replace(" ", "") for count in self._counts(array, procedure, set())
        }
        return counts.pop() if len(counts) == 1 else None

    def _counts(self, array: Array, procedure: Procedure, seen: set[Array]) -> Iterator[str | None]:
        if array in seen:
            return
        seen = seen | {array}
        if isinstance(array.type, ir.Array) and not array.members:
            yield self._moved(self._declared(array.var, procedure), procedure)
            return
        assignments = self._aliases.assignments.get(array, [])
        for each in assignments:
            if each.is_copy:
                for count in self._counts(each.sources[0], each.procedure, seen):
                    yield self._moved(Size(count, each.procedure) if count else None, procedure)
            else:
                yield self._moved(self._allocated(each), procedure)
        is_parameter = array.var in procedure.outline.parameters
        if array.members or (procedure.is_called_unseen if is_parameter else not assignments):
            yield None
        for call in procedure.callers if is_parameter else ():
            given = call.invoke.arguments[procedure.outline.parameters.index(array.var) :][:1]
            whole = given[0] and ir.uncast(given[0]) if given else None
            if not isinstance(whole, ir.Ref) or _element(whole.type) != _element(array.type):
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
        procedure, line = assignment.procedure, assignment.point.pos.line
        code = " ".join(procedure.code(line, procedure.around(line)[-1].last).split())
        code = re.sub(r"(?:static|reinterpret)_cast\s*<[^<>]*>\s*\(|\bstd::", "", code)
        name = rf"\b{re.escape(assignment.array.var.name)}\s*(?:\)(?:\s*\[[^][]*\])+)?"
        found = list(re.finditer(name + ALLOCATION, code))
        if len(found) != 1 or assignment.array.members:
            return None
        rest, element = code[found[0].end() :], _element(assignment.array.type)
        is_new = found[0][0].endswith("[")
        if ir.constant_of(ir.size_of(element)) == 1 and not is_new:  # no `sizeof` is needed
            arguments = listed_in(rest[: group_end("(" + rest, 0) - 2])
            rest = (
                rest
                if "sizeof" in "".join(arguments)
                else "*".join([*map(_grouped, arguments), "sizeof(char))"])
            )
        count = allocated_count(rest, is_new)
        # `malloc(n * m * sizeof(double))` counts numbers, where a pointer to rows counts rows.
        counts_rows = (
            not isinstance(element, ir.Array)
            or is_new
            or re.search(r"sizeof\s*\(?\s*\*\s*\w", rest)
        )
        return (
            Size(count, procedure)
            if count and counts_rows and self._is_settled(count, procedure, line)
            else None
        )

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

    def is_blank(self, origin: Array) -> bool:
        """Whether its elements start with no values: it is from `malloc`, `new` or `allocate`."""
        fresh = [each for each in self._aliases.assignments.get(origin, ()) if not each.sources]
        codes = [a.procedure.code(*a.procedure.lines_at(a.point.pos.line)) for a in fresh]
        if not codes or origin.members:
            return False
        if isinstance(origin.type, ir.View):  # a derived type may have initial values
            is_plain = isinstance(origin.type.element, ir.Scalar)
            return is_plain and not any(re.search(r"(?i)\bsource\s*=", code) for code in codes)
        blank = rf"\b{re.escape(origin.var.name)}\b[^=;]*=[^=;,]*{_WITHOUT_VALUES}"
        return all(re.search(blank, code) for code in codes)


def _element(type: ir.Type) -> ir.Type:
    return ir.element_of(type) if isinstance(type, ir.Pointer | ir.Array) else ir.VOID


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\w\s*]+", text) else f"({text})"


def _chain(procedure: Procedure, line: int) -> list[tuple[Procedure, int]]:
    """The calls that lead to a line, outermost first, as far up as there is only one."""
    chain = [(procedure, line)]
    while len(callers := chain[0][0].callers) == 1 and callers[0].caller not in dict(chain):
        chain.insert(0, (callers[0].caller, callers[0].line))
    return chain
