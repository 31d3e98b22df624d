"""How a data clause names an array, and which way it must be copied."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from .. import ir
from ..analysis.effects import holds_address
from . import allocations
from .arrays import Array
from .constants import Constants
from .pieces import Piece
from .reach import fills, reached
from .sizes import Sizes
from .survey import WORD, Procedure
from .touches import Touch, Touches


class Section(NamedTuple):
    text: str
    is_whole: bool  # else it has only what the pieces reach


def is_assumed_size(array: Array) -> bool:
    return isinstance(array.type, ir.View) and array.type.assumed_size


def _local_name(var: ir.Var, procedure: Procedure) -> str:
    """It is `g` for `f` after `use m, g => f`."""
    code = procedure.code(procedure.body.first, procedure.body.last)
    if not var.link_name or var.name.lower() in WORD.findall(code.lower()):
        return var.name
    above = re.sub(r"&\s*\n", "", procedure.code(1, procedure.body.first))
    renamed = rf"(?im)^\s*use\b.*?\b(\w+)\s*=>\s*{re.escape(var.name)}\b"
    return [var.name, *re.findall(renamed, above)][-1]


class Sections:
    def __init__(self, touches: Touches, constants: Constants | None = None) -> None:
        self._touches, self._aliases, self._constants = touches, touches.aliases, constants
        self._sizes = Sizes(touches.survey, touches.aliases)

    def whole(self, array: Array, procedure: Procedure, line: int) -> str | None:
        """All of it, as a directive at this line can write that."""
        var, type = array.var, array.type
        if not self.can_name(array, procedure, line):
            return None
        if procedure.is_fortran:
            text = _local_name(var, procedure) + "".join(f"%{each}" for each in array.members)
            return None if is_assumed_size(array) else text
        if not isinstance(type, ir.Pointer):
            return array.text
        if self.is_vector(array):
            pointer = self._pointer_to(array, procedure, line)
            return f"{pointer}[0:{var.name}.size()]" if pointer else var.name
        count = None if isinstance(type.to, ir.Pointer) else self._sizes.count(array, procedure)
        words = WORD.findall(count or "")
        later = (
            v
            for word in words
            for v in procedure.variables.get(word, ())
            if not v.link_name and v.pos.line >= line and v not in procedure.outline.parameters
        )
        return f"{array.text}[0:{count}]" if count and not any(later) else None

    def for_pieces(
        self, array: Array, procedure: Procedure, first: int, last: int
    ) -> Section | None:
        """One that holds all that the pieces in these lines use."""
        if text := self.whole(array, procedure, first):
            return Section(text, True)
        if not self.can_name(array, procedure, first):
            return None
        if self.is_vector(array) or not isinstance(array.type, ir.Pointer | ir.View):
            return None
        touches = self._touches.of(procedure, first, last)
        if any(t.piece and t.array and array in t.array.holders() for t in touches):
            return Section(f"{array.text}[0:1]", True)
        bounds = reached(self._touches, array, procedure, first, last)
        if bounds and self._constants and re.search(r"\b(?![01]\b)\d", bounds):
            bounds = self._constants.reached(array, procedure, first, last) or bounds
        return Section(array.text + bounds, False) if bounds else None

    def can_name(self, array: Array, procedure: Procedure, line: int) -> bool:
        var = self._aliases.owners.get(array, array).var
        is_declared = var.link_name or var.pos.file != procedure.file or var.pos.line < line
        is_declared = is_declared or var in procedure.outline.parameters
        return bool(is_declared) and self._touches.survey.can_name(procedure, array.var)

    def is_vector(self, array: Array) -> bool:
        """Whether it is the elements of a C++ container, which may be a member."""
        owner = self._aliases.owners.get(array)
        if owner is None or not isinstance(array.type, ir.Pointer):
            return False
        return not isinstance(owner.type, ir.Pointer) or not owner.members

    def _pointer_to(self, vector: Array, procedure: Procedure, line: int) -> str | None:
        """The user's own pointer to a vector's elements, which any compiler takes in a clause."""
        for array, (only, *others) in self._aliases.assignments.items():
            if only.procedure is procedure and only.point.pos.line < line and not others:
                code = procedure.code(only.point.pos.line, only.point.pos.line).replace(" ", "")
                starts = (f"{vector.var.name}.data()", f"&{vector.var.name}[0]")
                is_start = any(
                    f"{array.text}={start}{end}" in code for start in starts for end in ",;"
                )
                in_scope = procedure.around(only.point.pos.line)[-2:][0].holds(line)
                if is_start and in_scope and only.sources == (vector,):
                    return array.text
        return None

    def clause(
        self, array: Array, procedure: Procedure, first: int, last: int, piece: Piece | None = None
    ) -> str:
        """The cheapest data clause that is right around these lines, or on the piece in them."""
        touches = self._touches

        def meeting(found: Iterable[Touch]) -> list[Touch]:
            return [
                t for t in found if t.kind != "move" and touches.meets(t, array) or t.array is None
            ]

        inside = meeting(touches.of(procedure, first, last))
        is_written = any(touch.piece and touch.kind == "write" for touch in inside)
        in_loop = any(loop.pos.line == first for loop in procedure.loops)
        if piece and (in_loop or any(touch.piece != piece for touch in inside)):
            return "copy" if is_written else "copyin"  # it shares a line, so lines tell no order
        before, after = (
            meeting(find(procedure, first, last)) for find in (touches.earlier, touches.later)
        )
        if self._dies_here(array, procedure):
            own = set(touches.of(procedure))
            before, after = ([t for t in each if t in own] for each in (before, after))
        given, origins = self._aliases.assignments, self._aliases.origins(array)
        is_blank = all(allocations.is_blank(each, given.get(each, [])) for each in origins)
        is_blank &= (
            is_written
            and not any(t.kind != "read" for t in before)
            and all(t.piece for t in inside)
        )
        # A destructor, say, may use a member where we see no call.
        is_exposed = array.members or self._aliases.owners.get(array, array).members
        goes_out = is_written and bool(after or is_exposed)
        is_blank |= bool(inside) and self._is_overwritten(
            array, procedure, inside, first if goes_out else None
        )
        if is_blank and not holds_address(ir.element_of(array.type)):
            return "copyout" if goes_out else "create"
        return "copy" if goes_out else "copyin"

    def _is_overwritten(
        self, array: Array, procedure: Procedure, inside: list[Touch], first: int | None
    ) -> bool:
        """Whether the first of these touches sets all of an array of fixed size, before any other.

        With `first`, the line at which they start, it must also be sure to run.
        """
        start = min(inside, key=lambda touch: touch.line)
        if (
            not (start.piece and start.array == array and isinstance(array.type, ir.Array))
            or start.call
        ):
            return False
        *_, parent, statement = [procedure.body, *procedure.around(start.line)]
        block = next((each for each in parent.blocks if statement in each), [])
        is_alone = (statement.first, statement.last) == (start.line, start.piece.last_line)
        if not (block and is_alone) or any(loop.pos.line == start.line for loop in procedure.loops):
            return False
        is_nested = first is not None and parent is not procedure.body and parent.first >= first
        if is_nested or max(touch.line for touch in inside) > block[-1].last:
            return False
        return all(
            fills(region, array.var) for region in self._touches.survey.regions[start.piece.mark]
        )

    def _dies_here(self, array: Array, procedure: Procedure) -> bool:
        """Whether each call of the procedure allocates it anew, and no other procedure keeps it."""
        names = [
            each
            for each, all in self._aliases.assignments.items()
            if self._aliases.may_overlap(each, array)
        ]
        homes = {each.procedure for name in names for each in self._aliases.assignments[name]}
        is_local = not any(
            name.var.link_name or name.var in procedure.outline.parameters for name in names
        )
        code = procedure.code(procedure.body.first, procedure.body.last).lower()
        is_released = any(word in code for word in ("free", "delete", "deallocate"))
        return (
            homes == {procedure}
            and is_local
            and is_released
            and "static" not in code
            and "return" not in code
        )
