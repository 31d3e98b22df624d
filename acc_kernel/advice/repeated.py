"""`repeated-transfer`: arrays that move in every round of a loop, and the data region that ends it.

A transfer is followed outwards, from its directive through the calls that lead to it, to the
outermost loop across which its array can stay on the device.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .. import ir
from ..diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ..ir.program import Site
from ..report.model import Transfer
from ..report.units import counted, size
from . import sections
from .host_use import ASSIGNED, HostUse, host_use
from .layout import Layout, Span
from .run import Run

_REPEATED = 4  # copies
_MOST_CALLERS = 64  # followed from one directive
_MAPS = {"copy": "map(tofrom: ", "copyin": "map(to: ", "self": "from(", "device": "to("}


@dataclass(frozen=True)
class Move:
    """A transfer, in the terms of a place that leads to it: its directive, or a call."""

    transfer: Transfer
    site: Site
    layout: Layout
    at: Span
    name: str
    section: str | None  # as that place would write it
    is_call: bool = False


@dataclass(frozen=True)
class Kept:
    """An array, as a data region around one loop would hold it."""

    moves: list[Move]
    section: str  # empty if we cannot write it
    host: HostUse
    is_renewed: bool  # each round needs a fresh copy, or one of another size

    @property
    def comes_back(self) -> bool:
        back = (m.transfer for m in self.moves if m.transfer.direction == "to-host")
        return self.host.exchanged or any(t.unused < t.count for t in back)

    @property
    def saves(self) -> float:
        """One copy each way remains; or one in each round, of what the host reads in each."""
        copies = {move.transfer for move in self.moves}
        saved = sum(t.seconds for t in copies)
        for way in ("to-device", "to-host")[: 1 + self.comes_back]:
            stays = way == "to-host" and any(use.always for use in self.host.uses)
            times = (t.seconds / (1 if stays else t.count) for t in copies if t.direction == way)
            saved -= max(times, default=0.0)
        return saved


def repeated_transfers(run: Run) -> Iterator[tuple[Diagnostic, set[Transfer]]]:
    """Each piece of advice, with the transfers that it is about."""
    repeated = [t for t in run.report.transfers if t.count >= _REPEATED and _is_array(run, t)]
    if not run.is_worthwhile(sum(t.seconds for t in repeated), repeated):
        return
    loops: dict[tuple[Layout, Span], list[Move]] = defaultdict(list)
    depths = {}
    for transfer in repeated:
        for depth, move in _moves(run, transfer):
            for loop in move.layout.loops_around(move.at.start):
                loops[move.layout, loop].append(move)
                depths[move.layout, loop] = (-depth, loop.start)
    left = set(repeated)
    needed: set[Transfer] = set()  # of arrays that the host fills anew in every round
    for layout, loop in sorted(loops, key=depths.__getitem__):
        moves = [move for move in loops[layout, loop] if move.transfer in left]
        arrays = list(_arrays(run, layout, loop, moves))
        needed |= {move.transfer for array in arrays if array.is_renewed for move in array.moves}
        kept = _kept(layout, loop, arrays)
        cured = {move.transfer for array in kept for move in array.moves}
        left -= cured
        if run.is_worthwhile(saves := sum(array.saves for array in kept), cured):
            pos = Pos(layout.file, layout.line(loop.start))
            yield _advice(pos, "in this loop", cured, _cure(run, layout, loop, kept), saves), cured
    left -= needed
    if run.is_worthwhile(saves := sum(t.seconds * (1 - 1 / t.count) for t in left), left):
        first = max(left, key=lambda t: t.seconds)
        operands = ", ".join(sorted({t.section or t.variable for t in left}))
        cure = Cure(
            f"Put `data copy({operands})` around the loop that leads here",
            condition="the host does not use them in that loop, except after an `update`",
        )
        yield _advice(Pos(first.file, first.line), "here", left, cure, saves), left


def _is_array(run: Run, transfer: Transfer) -> bool:
    site = run.sites.get((transfer.file, transfer.line))
    if site is None or site.directive.name == "update":
        return False
    if re.search(r"[\[(][^\])]", transfer.variable):  # `rows[i].x` is another array each time
        return False
    var = sections.variable(site, transfer.variable)
    return var is None or not isinstance(var.type, ir.Scalar)


def _moves(run: Run, transfer: Transfer) -> Iterator[tuple[int, Move]]:
    """At its directive, then at each call that leads there, with the number of calls between."""
    site, layout = run.sites[transfer.file, transfer.line], run.layouts.get(transfer.file)
    var = sections.variable(site, transfer.variable)
    if layout is None or var is None:
        return
    section = sections.written(site, var.name)
    if section is None and not isinstance(var.type, ir.Pointer):
        section = var.name
    name = var.name.lower() if layout.fortran else var.name
    moves = [
        Move(transfer, site, layout, layout.lines(transfer.line, site.last_line), name, section)
    ]
    for depth in range(4):
        yield from ((depth, move) for move in moves)
        moves = [outer for move in moves for outer in _callers(run, move)][:_MOST_CALLERS]


def _callers(run: Run, move: Move) -> Iterator[Move]:
    procedures = move.layout.procedures.items()
    homes = [(name, each) for name, each in procedures if each.body.holds(move.at.start)]
    if not homes:
        return
    name, home = homes[-1]
    var = sections.variable(move.site, move.transfer.variable)
    is_local = (
        var
        and var.pos.file == move.layout.file
        and home.body.holds(move.layout.offset(var.pos.line))
    )
    if is_local and not move.is_call and move.name not in home.parameters:
        return
    section = move.section or sections.reached(run, [move.site], move.transfer.variable)
    words = set(re.findall(r"[A-Za-z_]\w*", section or "")) - {move.name, *home.parameters}
    if any(_is_assigned(move.layout, home.body, word) for word in words):
        section = None
    for layout in run.layouts.values():
        for call in layout.calls({name}):
            given = dict(zip(home.parameters, call.arguments, strict=False))
            outer = given.get(move.name, move.name)
            if outer.isidentifier() and not re.match(r"\s*\{", layout.code[call.span.end :][:80]):
                renamed = outer if layout.fortran else section and _substituted(section, given)
                yield replace(
                    move, layout=layout, at=call.span, name=outer, section=renamed, is_call=True
                )


def _substituted(text: str, values: dict[str, str]) -> str:
    def value(word: re.Match[str]) -> str:
        given = values.get(word[0], word[0])
        return given if re.fullmatch(r"\w+", given) else f"({given})"

    return re.sub(r"[A-Za-z_]\w*", value, text)


def _is_assigned(layout: Layout, span: Span, name: str) -> bool:
    name = name.lower() if layout.fortran else name
    return bool(re.compile(rf"\b{name}\b{ASSIGNED}|(\+\+|--){name}\b").search(layout.code, *span))


def _arrays(run: Run, layout: Layout, loop: Span, moves: list[Move]) -> Iterator[Kept]:
    on_device = _on_device(run, layout, loop) if moves else []
    for name in sorted({move.name for move in moves}):
        own = [move for move in moves if move.name == name]
        section = _section(run, layout, own) or ""
        host = host_use(run, layout, loop, name, on_device)
        sizes = re.findall(r"[A-Za-z_]\w*", section)[1:]
        is_renewed = (
            any(use.writes and use.always for use in host.uses)
            or any(_is_assigned(layout, loop, size) for size in sizes)
            or any(_discards_writes(run, move) for move in own)
        )
        yield Kept(own, section, host, is_renewed)


def _discards_writes(run: Run, move: Move) -> bool:
    """A region that changes a `copyin` array starts from the host's values each time."""
    site, name = move.site, move.transfer.variable
    if not any(each.base == name for each in site.directive.operands("copyin")):
        return False
    inside = range(site.directive.pos.line, site.last_line + 1)
    kernels = (k for k in run.report.kernels if k.file == move.transfer.file and k.line in inside)
    return any(name in kernel.writes for kernel in kernels)


def _kept(layout: Layout, loop: Span, arrays: list[Kept]) -> list[Kept]:
    """Those for which the region can be written out."""
    if re.search(r"\b(return|go\s*to)\b", layout.code[slice(*loop)]) or not layout.is_alone(loop):
        return []
    fit = [a for a in arrays if a.section and not a.is_renewed and not a.host.unknown]
    # Pointers that change places stay together or not at all, and each needs the largest section.
    together = all(array in fit for array in arrays if array.host.exchanged)
    exchanged = [array for array in fit if array.host.exchanged and together]
    kept = [array for array in fit if not array.host.exchanged]
    if exchanged:
        largest = max(exchanged, key=lambda array: max(map(_reach, array.moves)))
        bounds = re.sub(r"^\w+", "", largest.section)
        kept += [replace(array, section=array.moves[0].name + bounds) for array in exchanged]
    return kept


def _reach(move: Move) -> tuple[int, float]:
    """How far a C section went, then its size."""
    first = re.search(r"\[(\d+):(\d+)\]", move.transfer.section)
    return (
        int(first[1]) + int(first[2]) if first else 0
    ), move.transfer.bytes / move.transfer.count


def _on_device(run: Run, layout: Layout, loop: Span) -> list[Span]:
    """The loop's compute regions, and its calls of procedures that lead to one."""
    offloading = {
        name for name, (home, p) in run.procedures.items() if any(run.sites_in(home, p.body))
    }
    for _ in range(3):
        offloading |= {
            name
            for name, (home, p) in run.procedures.items()
            if any(home.calls(offloading, p.body))
        }
    regions = (site for site in run.sites_in(layout, loop) if site.body)
    spans = [layout.lines(site.directive.pos.line, site.last_line) for site in regions]
    return spans + [call.span for call in layout.calls(offloading, loop)]


def _section(run: Run, layout: Layout, moves: list[Move]) -> str | None:
    """One that holds those of all the moves."""
    name, texts = moves[0].name, {move.section for move in moves}
    if len({text and text.replace(" ", "") for text in texts}) == 1 and moves[0].section:
        if not moves[0].transfer.implicit or moves[0].section == name:
            return moves[0].section
    var = sections.variable(moves[0].site, moves[0].transfer.variable)
    if layout.fortran or (var and isinstance(var.type, ir.Array) and not moves[0].is_call):
        return name
    if whole := sections.allocated(layout, name):
        return whole
    if not any(move.is_call for move in moves):
        return sections.reached(run, list(dict.fromkeys(move.site for move in moves)), name)
    return max(moves, key=_reach).section


def _cure(run: Run, layout: Layout, loop: Span, kept: list[Kept]) -> Cure:
    site = kept[0].moves[0].site
    editor, openmp = run.editor(site), site.directive.openmp

    def clause(name: str, arrays: list[Kept]) -> str:
        opening = _MAPS[name] if openmp else f"{name}("
        return f" {opening}{', '.join(array.section for array in arrays)})" if arrays else ""

    def insert(offset: int, text: str, beside: int) -> Edit:
        text = re.sub("^(end )?", r"\1target ", text) if openmp else text
        directive = editor.directive(text, Pos(layout.file, layout.line(beside)))
        return Edit(layout.file, offset, 0, (directive,))

    clauses = clause("copy", [array for array in kept if array.comes_back])
    clauses += clause("copyin", [array for array in kept if not array.comes_back])
    edits = [insert(layout.line(loop.start), "data" + clauses, loop.start)]
    for statement in sorted({use.statement for array in kept for use in array.host.uses}):
        uses = [(a, use) for a in kept for use in a.host.uses if use.statement == statement]
        when = _guard(layout, statement)
        if fetched := clause("self", [array for array, _ in uses if array.comes_back]):
            edits.append(
                insert(layout.line(statement.start), f"update{fetched}{when}", statement.start)
            )
        if sent := clause("device", [array for array, use in uses if use.writes]):
            after = layout.line(statement.end - 1) + 1
            edits.append(insert(after, f"update{sent}{when}", statement.start))
    if layout.fortran:
        edits.append(insert(layout.line(loop.end - 1) + 1, "end data", loop.start))
    title = "Keep the arrays on the device for the whole loop"
    return Cure(title, tuple(edits), " and ".join(_unproved(layout, kept)))


def _unproved(layout: Layout, kept: list[Kept]) -> Iterator[str]:
    names = "|".join(array.moves[0].name for array in kept)
    aliased = (
        rf"=>\s*({names})\b" if layout.fortran else rf"=\s*(&\s*({names})\b|({names})\s*[-+;,])"
    )
    if re.search(aliased, layout.code):
        yield "the host reads and writes them in the loop under no other name"
    if any(move.is_call for array in kept for move in array.moves):
        yield "the procedures that the loop calls use them only on the device"


def _guard(layout: Layout, statement: Span) -> str:
    """The test of `if (step % 100 == 0) show(a);`, as a clause, if it is safe to make it twice."""
    text = layout.code[slice(*statement)]
    found = re.match(r"if\s*\(((?:[^()[\]]|(?:\bmod|(?<!\w))\([^()[\]]*\))*)\)", text)
    if (
        not found
        or re.search(r"\belse\b", text)
        or re.search(r"\+\+|--|[^=!<>/]=[^=]|\"", found[1])
    ):
        return ""
    if any(_is_assigned(layout, statement, word) for word in re.findall(r"[A-Za-z_]\w*", found[1])):
        return ""
    test = found[1].replace("&", " ") if layout.fortran else found[1]
    return f" if({' '.join(test.split())})"


def _advice(pos: Pos, where: str, copies: set[Transfer], cure: Cure, saves: float) -> Diagnostic:
    names = sorted({t.variable for t in copies})
    listed = " and ".join(", ".join(f"`{name}`" for name in names).rsplit(", ", 1))
    message = (
        f"{listed} {'is' if len(names) == 1 else 'are'} copied again and again {where}: "
        f"{counted(sum(t.count for t in copies), 'copy', 'copies')}, "
        f"{size(sum(t.bytes for t in copies))} in all."
    )
    places = sorted({Pos(t.file, t.line) for t in copies} - {pos})
    related = tuple(Related(place, "This directive copies each time it runs.") for place in places)
    return Diagnostic(
        "repeated-transfer", "advice", pos, message, names[0], related, (cure,), None, saves
    )
