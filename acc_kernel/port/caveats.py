"""What a user should know about a finished port, as sentences."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator

from .. import ir
from ..execution.watch import KEPT_BYTES
from ..report.units import size
from ..schedule.wording import listed
from . import routines
from .outputs import Output
from .search import Attempt


def caveats(best: Attempt, serial: Output) -> Iterator[str]:
    layout = best.layout
    if serial.is_empty:
        yield "The program has no output, so the runs compared nothing. Have it print its results."
    if any(len(part) >= KEPT_BYTES for name, part in serial.parts.items() if "file" not in name):
        yield f"Only the first {size(KEPT_BYTES)} of its output were compared."
    arrays = {array for piece in best.plan.pieces for array in layout.arrays_of(piece)}
    if vectors := sorted({array.text for array in arrays if layout.sections.is_vector(array)}):
        yield (
            f"The loops use {listed(vectors)} as a `std::vector`, for which OpenACC has no data "
            "clause. Other compilers need managed memory, or a pointer from `.data()`."
        )
    if tables := sorted(
        {a.text for a in arrays if isinstance(getattr(a.type, "to", None), ir.Pointer)}
    ):
        yield f"GCC takes no clause for a table of pointers, such as `{tables[0]}`."
    yield from _repeated_copies(best)
    clauses = " ".join(each.text for each in best.directives.insertions)
    reduced = set(re.findall(r"reduction\([^:]+:(\w+)", clauses))
    if summed := sorted({array.text for array in arrays} & reduced):
        yield f"GCC 12 takes no `reduction` of an array, such as `{summed[0]}`."
    if private := re.search(r"private\([^)]*?(\w+)\[", clauses):
        yield f"GCC 12 takes no `private` for what a pointer leads to, such as `{private[1]}`."
    bodies = (region.body for region in layout.survey.region_of.values())
    tests = (each for body in bodies for each in ir.find(body, ir.If) if each.pos.line)
    dead = {each.pos[:2] for each in tests if ir.constant_of(each.condition) == 0}
    for file, places in itertools.groupby(sorted(dead), key=lambda place: place[0]):
        lines = ", ".join(str(line) for _, line in places)
        yield f"{file}:{lines}: This build turns a branch off. Port again before you turn it on."
    typed = set(
        re.findall(r"\w+", "".join(layout.survey.sources[name].code for name in best.written))
    )
    sections = (
        s for each in best.directives.insertions for s in re.findall(r"\[0:[^]]*\]", each.text)
    )
    if numbers := sorted({n for each in sections for n in re.findall(r"\b\d\d+\b", each)} - typed):
        yield (
            f"Some sections have numbers, such as {numbers[0]}, where the source has a macro or a "
            "constant. Write its name there before you change it."
        )
    if outside := [
        r.name for r in routines.called(layout.survey) if r.pos.file not in layout.survey.sources
    ]:
        names = listed(list(dict.fromkeys(outside)))
        yield f"Other compilers need `routine seq` on {names}, in an included file."


def _repeated_copies(best: Attempt) -> Iterator[str]:
    layout = best.layout
    for piece in (each for each in best.plan.pieces if best.costs.launches[each] > 1):
        procedure, (file, line, _) = layout.procedure_of(piece), piece.pos
        loose = [
            a.text for a in layout.arrays_of(piece) if not layout.holds.is_held(a, procedure, line)
        ]
        loops = procedure.loops_around(line, piece.last_line)
        if loose:
            why = "the host may use or move that unseen, or its size has no name further out"
            if any(procedure.jumps_out(loop.pos.line, loop.last_line) for loop in loops):
                why = "a jump may leave the loop around it"
            yield f"{file}:{line}: Each launch copies {listed(loose)}, since {why}."
