"""Cures for a few elements that the host sets, while the rest of the array is newer on the device.

    for (j = 0; j < m; j++) a[0][j] = t;      is followed by      update device(a[0:1][0:m])

Boundary values are set so between kernels. An `update` of the whole array would overwrite results.
The outline says which statements write the array; their subscripts are taken as the user spelt
them, so that macros stay macros.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence

from ...diagnostics import Cure, Pos
from ...ir.host import Repeat, Use, flattened
from ...ir.program import Unit
from ...source.brackets import listed_in, with_depths
from ...wording import Facts, place
from ..edits import Editor
from .placing import Procedure, procedure_at

# A clause evaluates the subscript again, so it may hold no call, assignment or `++`.
_PLAIN = re.compile(r"(?:[\w\s*/:]|[-+](?![-+])|(?<![\w\s])\s*\(|^\(|\))+")


def boundary_cure(facts: Facts, units: Sequence[Unit], sources: Mapping[str, str]) -> Cure | None:
    if facts["kind"] not in ("stale-device", "host-write-lost") or "unmapped.file" in facts:
        return None
    writer = place(facts, "writer")
    own = procedure_at(writer, units)
    like = own and (own.sites or next((unit.sites for unit in units if unit.sites), None))
    if not own or not like or like[0].directive.openmp:
        return None
    editor = Editor(sources, own.unit.language, like[0].directive)
    writes = [s for s in flattened(own.outline.steps) if isinstance(s, Use) and s.mode == "write"]
    arrays = {use.var for use in writes if use.pos.line == writer.line and use.subscripts}
    if len(arrays) != 1:
        return None
    writes = [use for use in writes if use.var in arrays]
    first, last = _run_of_statements(own, writer, writes)
    own_writes = (use for use in writes if first <= use.pos.line <= last)
    sections = [each for use in own_writes for each in _sections(own, use, editor)]
    if sections and None not in sections:
        directive = f"update device({', '.join(dict.fromkeys(filter(None, sections)))})"
        edit = editor.before(Pos(writer.file, last + 1), directive)
        return Cure(f"Add `{directive}` after line {last}", (edit,))
    # No section names the elements `a[i * n]`, but a kernel can set them.
    loops = _host_loops(own, writer)
    return on_device(loops[0].pos, editor) if loops and loops[0].var else None


def _run_of_statements(own: Procedure, writer: Pos, writes: Sequence[Use]) -> tuple[int, int]:
    """The lines of the writer's statement or loop, and of its neighbours that write the array."""
    (first, last), others = own.extent(writer), sorted({own.extent(use.pos) for use in writes})
    for start, end in others:
        last = end if start == last + 1 else last
    for start, end in reversed(others):
        first = start if end == first - 1 else first
    return first, last


def _host_loops(own: Procedure, pos: Pos) -> list[Repeat]:
    first = own.extent(pos)[0]
    return [loop for loop in own.loops_around(pos) if loop.pos.line >= first]


def _sections(own: Procedure, write: Use, editor: Editor) -> Iterator[str | None]:
    """One for each assignment to the array on the write's line. None if it makes no section."""
    name, line = write.var.name, editor.line(write.pos)
    ranges = {}
    for loop in _host_loops(own, write.pos):
        if not loop.var or not (bounds := editor.bounds(loop.pos)):
            yield None
            return
        ranges[loop.var.name] = bounds
    targets = list(_targets(name, line, editor.fortran))
    for subscripts in targets if targets and not write.members else [[""]]:
        parts = [_range(each.strip(), ranges, editor.fortran) for each in subscripts]
        inside = list(filter(None, parts))
        text = f"{name}({', '.join(inside)})" if editor.fortran else f"{name}[{']['.join(inside)}]"
        yield text if all(parts) else None


def _targets(name: str, line: str, fortran: bool) -> Iterator[list[str]]:
    """The subscripts of each element of the array that the line assigns."""
    for found in re.finditer(rf"(?<![\w.>%]){name}\s*(?=[(\[])", line, re.I if fortran else 0):
        rest = line[found.end() :]
        outside = (m for m, depth in with_depths(re.finditer(r"\S", rest)) if depth == 0)
        end = next((m.start() for m in outside if m[0] not in "()[]"), 0)
        if re.match(r"[-+*/]?=(?!=)", rest[end:]):
            inside = rest[:end].strip()[1:-1]
            yield listed_in(inside) if fortran else re.split(r"\]\s*\[", inside)


def _range(subscript: str, loops: Mapping[str, tuple[str, str]], fortran: bool) -> str | None:
    """What it runs over, given each loop's first value and trips. None if that has gaps."""
    words = re.findall(r"\w+", subscript.lower() if fortran else subscript)
    moving = [word for word in words if word in loops]
    if not _PLAIN.fullmatch(subscript) or len(moving) > 1:
        return None
    if not moving:
        return subscript if fortran else f"{subscript}:1"
    term = re.fullmatch(rf"(?i)(.*\+)?\s*{moving[0]}\s*([-+].*)?", subscript)
    if not term or (term[1] or "").count("(") != (term[1] or "").count(")") or ":" in subscript:
        return None
    first, trips = loops[moving[0]]
    start = f"{term[1] or ''}{first}{term[2] or ''}".removesuffix("+0").strip()
    if not fortran:
        return f"{start}:{trips}"
    return f"{start}:{trips}" if start == "1" else f"{start}:{start}+{trips}-1"


def on_device(loop: Pos, editor: Editor) -> Cure:
    title = f"Run the loop of line {loop.line} on the device, with `parallel loop`"
    condition = "its iterations are independent, and the host does not need what it writes"
    return Cure(title, (editor.before(loop, "parallel loop"),), condition)
