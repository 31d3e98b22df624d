"""`repeated-transfer`: arrays that move in every round of a loop, and the data region that ends it.

A transfer is followed outwards, from its directive through the calls that lead to it, to the
outermost loop across which its array can stay on the device.

    void relax(double *x, int m) { <region with copy(x[0:m])> }
    for (...) relax(a, n + 1);

The transfer of `x[0:m]` is, at the call, one of `a[0:(n+1)]`. If the loop leaves `n` alone, and
each use of `a` by the host can have an `update` beside it, the cure is `data copy(a[0:(n+1)])`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from .. import ir
from ..analysis.effects import holds_address
from ..diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ..ir.host import At, Invoke, Lines, Outline, Use, flattened, sites_in
from ..ir.program import Site
from ..ir.show import show
from ..report.model import Transfer
from ..report.units import counted, size
from ..schedule.wording import listed
from . import sections
from .host_use import HostUse, changed_names, uncast
from .run import Loop, Run, loops_around

_REPEATED = 4  # copies; fewer are more likely separate steps of a program than a loop
_MOST_CALLERS = 64  # followed from one directive
_DEEPEST = 4  # procedures, from the directive outwards
_WORD = re.compile(r"[A-Za-z_]\w*")  # a clause is kept as text, and this finds the names in it
_MAPS = {"copy": "map(tofrom: ", "copyin": "map(to: ", "self": "from(", "device": "to("}


@dataclass(frozen=True)
class Move:
    """A transfer, in the terms of a place that leads to it: its directive, or a call."""

    transfer: Transfer
    site: Site
    outline: Outline
    at: At | Invoke
    var: ir.Var
    section: str | None  # as that place would write it

    @property
    def is_call(self) -> bool:
        return isinstance(self.at, Invoke)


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
        for way in ("to-device", "to-host") if self.comes_back else ("to-device",):
            stays = way == "to-host" and any(use.always for use in self.host.touches)
            times = (t.seconds / (1 if stays else t.count) for t in copies if t.direction == way)
            saved -= max(times, default=0.0)
        return saved


def repeated_transfers(run: Run) -> Iterator[tuple[Diagnostic, set[Transfer]]]:
    """Each piece of advice, with the transfers that it is about."""
    repeated = [t for t in run.report.transfers if t.count >= _REPEATED and _is_array(run, t)]
    if not run.is_worthwhile(sum(t.seconds for t in repeated), repeated):
        return
    found: dict[tuple[int, Pos], tuple[Loop, list[Move]]] = {}
    depths: dict[tuple[int, Pos], int] = {}
    for transfer in repeated:
        for depth, move in _moves(run, transfer):
            for loop in loops_around(move.outline, move.at):
                key = id(loop.repeat), loop.repeat.pos  # hashing a loop would walk its whole body
                found.setdefault(key, (loop, []))[1].append(move)
                depths[key] = depth
    left = set(repeated)
    needed: set[Transfer] = set()  # of arrays that the host fills anew in every round
    for key in sorted(found, key=lambda key: (-depths[key], key[1])):
        loop, moves = found[key]
        arrays = list(_arrays(run, loop, [move for move in moves if move.transfer in left]))
        needed |= {move.transfer for array in arrays if array.is_renewed for move in array.moves}
        kept = _kept(arrays) if loop.lines else []
        cured = {move.transfer for array in kept for move in array.moves}
        left -= cured
        if run.is_worthwhile(saves := sum(array.saves for array in kept), cured):
            pos = Pos(*loop.repeat.pos[:2])
            yield _advice(pos, "in this loop", cured, _cure(run, loop, kept), saves), cured
    left -= needed
    if run.is_worthwhile(saves := sum(t.seconds * (1 - 1 / t.count) for t in left), left):
        first = max(left, key=lambda t: t.seconds)
        operands = ", ".join(sorted({t.operand for t in left}))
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
    site = run.sites[transfer.file, transfer.line]
    place, var = run.place(site), sections.variable(site, transfer.variable)
    if place is None or var is None:
        return
    section = sections.written(site, var.name)
    if section is None and not isinstance(var.type, ir.Pointer):
        section = var.name
    elif section is None and holds_address(var.type.to):  # type: ignore[attr-defined]
        return  # a section would have to name the rows too
    moves = [Move(transfer, site, *place, var, section)]
    for depth in range(_DEEPEST):
        yield from ((depth, move) for move in moves)
        moves = [outer for move in moves for outer in _callers(run, move)][:_MOST_CALLERS]


def _callers(run: Run, move: Move) -> Iterator[Move]:
    home, is_fortran = move.outline, run.unit_of[move.site].language == "fortran"
    uses = (step.var for step in flattened(home.steps) if isinstance(step, Use))
    local = {var.name for var in uses if not var.link_name and var not in home.parameters}
    section = move.section or sections.reached(run, [move.site], move.transfer.variable)
    unusable = local | changed_names(run, home, home.steps)
    if unusable.intersection(_WORD.findall(section or "")[1:]):
        section = None
    vector = next((o for v, o in home.owners if v is move.var and o.name == v.name), None)
    for caller, call in run.calls_of(home):
        given = dict(zip(home.parameters, call.arguments, strict=False))
        array = uncast(given.get(vector or move.var))
        if isinstance(array, ir.AddressOf) and isinstance(array.operand, ir.Ref):
            array = array.operand  # a C++ reference
        var = array.var if isinstance(array, ir.Ref) else move.var
        # A contained procedure sees the arrays of its host, but has its own too.
        is_hosts = call.internal and var not in home.parameters and _is_visible(caller, var)
        if isinstance(array, ir.Ref) or var.link_name or is_hosts:
            values = {each.name: given.get(each) for each in home.parameters if each}
            values[move.var.name] = ir.ref(var)
            renamed = var.name if is_fortran else section and _substituted(section, values)
            if not is_fortran or _is_visible(caller, var):
                yield replace(move, outline=caller, at=call, var=var, section=renamed)


def _is_visible(caller: Outline, var: ir.Var) -> bool:
    """A module's array may be private, or renamed, unless the caller is seen to name it."""
    return any(isinstance(step, Use) and step.var is var for step in flattened(caller.steps))


def _substituted(section: str, values: dict[str, ir.Expr | None]) -> str | None:
    """The section with the arguments of a call in place of the parameters."""
    texts = {}
    for word in values.keys() & _WORD.findall(section):
        value = values[word]
        if value is None or ir.assigns_or_calls(value):
            return None
        text = show(value, "c")
        texts[word] = text if re.fullmatch(r"\w+", text) else f"({text})"
    return _WORD.sub(lambda word: texts.get(word[0], word[0]), section)


def _arrays(run: Run, loop: Loop, moves: list[Move]) -> Iterator[Kept]:
    changed = changed_names(run, loop.outline, loop.repeat.body)
    changed |= {loop.repeat.var.name} if loop.repeat.var else set()
    for var in sorted({move.var: None for move in moves}, key=lambda var: var.name.lower()):
        own = [move for move in moves if move.var is var]
        section = _section(run, loop, own) or ""
        owners = (each.owner for each in own[0].site.captures if each.var is var)
        owner = dict(loop.outline.owners).get(var) or next(owners, None)
        host, declared = HostUse(run, loop, var, owner), (owner or var).pos
        is_declared_inside = declared.file == loop.outline.file and (
            loop.repeat.pos.line < declared.line <= loop.repeat.last_line
        )
        is_renewed = (
            is_declared_inside
            or len(host.regular) >= len(own)  # the updates would be as many as the copies are
            or any(touch.writes and touch.always for touch in host.touches)
            or not changed.isdisjoint(_WORD.findall(section)[1:])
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


def _kept(arrays: list[Kept]) -> list[Kept]:
    """Those for which the region can be written out."""
    fit = [a for a in arrays if a.section and not a.is_renewed and not a.host.unknown]
    # Pointers that change places stay together or not at all, and each needs the largest section.
    together = all(array in fit for array in arrays if array.host.exchanged)
    exchanged = [array for array in fit if array.host.exchanged and together]
    kept = [array for array in fit if not array.host.exchanged]
    if exchanged:
        largest = max(exchanged, key=lambda array: max(map(_reach, array.moves)))
        bounds = re.sub(r"^\w+", "", largest.section)
        kept += [replace(array, section=array.moves[0].var.name + bounds) for array in exchanged]
    return kept


def _reach(move: Move) -> tuple[int, float]:
    """How far a C section went, then its size."""
    first = re.search(r"\[(\d+):(\d+)\]", move.transfer.section)
    return (
        int(first[1]) + int(first[2]) if first else 0
    ), move.transfer.bytes / move.transfer.count


def _section(run: Run, loop: Loop, moves: list[Move]) -> str | None:
    """One that holds those of all the moves."""
    name, texts = moves[0].var.name, {move.section for move in moves}
    if len({text and text.replace(" ", "") for text in texts}) == 1 and moves[0].section:
        if not moves[0].transfer.implicit or moves[0].section == name:
            return moves[0].section
    is_fortran = run.unit_of[loop.outline].language == "fortran"
    if is_fortran or isinstance(moves[0].var.type, ir.Array):
        return name
    if whole := sections.allocated(run, loop, moves[0].var):
        return whole
    if not any(move.is_call for move in moves):
        return sections.reached(run, list(dict.fromkeys(move.site for move in moves)), name)
    return max(moves, key=_reach).section


def _cure(run: Run, loop: Loop, kept: list[Kept]) -> Cure:
    site, file = kept[0].moves[0].site, loop.outline.file
    first, last = loop.repeat.pos.line, loop.repeat.last_line
    editor, openmp = run.editor(site), site.directive.openmp

    def clause(name: str, arrays: list[Kept]) -> str:
        opening = _MAPS[name] if openmp else f"{name}("
        return f" {opening}{', '.join(array.section for array in arrays)})" if arrays else ""

    def insert(line: int, text: str, beside: int) -> Edit:
        text = re.sub("^(end )?", r"\1target ", text) if openmp else text
        return Edit(file, line, 0, (editor.directive(text, Pos(file, beside)),))

    sites = (*sites_in(loop.repeat.body), *(move.site for array in kept for move in array.moves))
    is_queued = any(each.directive.get("async") for each in sites)
    # The end of a `data` region cannot wait for the loop's queues, but `exit data` can.
    waits = is_queued and not openmp and loop.lines and loop.lines.in_block
    back, rest = ([each for each in kept if each.comes_back == way] for way in (True, False))
    if waits:
        opening = f"enter data{clause('copyin', kept)} wait"
        closing = f"exit data{clause('copyout', back)}{clause('delete', rest)} wait"
    else:
        opening = f"data{clause('copy', back)}{clause('copyin', rest)}"
        closing = "end data" if editor.fortran else ""
    edits = [insert(first, opening, first)]
    done = 0  # the last line of the statement before, which takes in any that lie inside it
    for statement in sorted({each for array in kept for each in array.host.statements}):
        if statement.first <= done:
            continue
        done, when = statement.last, _guard(run, loop, statement) + (" wait" if waits else "")
        uses = [
            (
                array,
                [w for s, w in array.host.statements.items() if statement.first <= s.first <= done],
            )
            for array in kept
        ]
        if fetched := clause("self", [array for array, each in uses if each and array.comes_back]):
            edits.append(insert(statement.first, f"update{fetched}{when}", statement.first))
        if sent := clause("device", [array for array, writes in uses if any(writes)]):
            edits.append(insert(done + 1, f"update{sent}{when}", statement.first))
    if closing:
        edits.append(insert(last + 1, closing, first))
    title = "Keep the arrays on the device for the whole loop"
    conditions = []
    if _uses_stray_pointer(run, loop, kept):
        conditions.append("the host reads and writes them in the loop under no other name")
    if is_queued and not waits:
        conditions.append("each round waits for the work that it has queued")
    return Cure(title, tuple(edits), " and ".join(conditions))


def _uses_stray_pointer(run: Run, loop: Loop, kept: list[Kept]) -> bool:
    """Whether the loop follows a global pointer that a procedure with no outline may have set."""
    if all(outline.steps is not None for unit in run.units for outline in unit.outlines):
        return False
    own = [array.moves[0].var for array in kept]
    used = (step.var for step in flattened(loop.repeat.body) if isinstance(step, Use))
    others = (var for var in used if var.link_name and var not in own)
    return any(
        isinstance(var.type, ir.Pointer)
        and isinstance(var.type.to, ir.Scalar | ir.Array)
        or getattr(var.type, "may_alias", False)
        for var in others
    )


def _guard(run: Run, loop: Loop, statement: Lines) -> str:
    """The test of `if (step % 100 == 0) show(a);`, as a clause, if it is safe to make it twice."""
    simple = (step for step in flattened(loop.repeat.body) if isinstance(step, Use | Invoke))
    steps = [step for step in simple if statement.first <= step.pos.line <= statement.last]
    arrays = (s.var for s in steps if isinstance(s, Use) and not isinstance(s.var.type, ir.Scalar))
    unsafe = changed_names(run, loop.outline, steps).union(var.name for var in arrays)
    words = _WORD.findall(statement.test.lower())
    is_safe = statement.test and not any(name.lower() in words for name in unsafe)
    return f" if({statement.test})" if is_safe else ""


def _advice(pos: Pos, where: str, copies: set[Transfer], cure: Cure, saves: float) -> Diagnostic:
    names = sorted({t.variable for t in copies})
    message = (
        f"{listed(names)} {'is' if len(names) == 1 else 'are'} copied again and again {where}: "
        f"{counted(sum(t.count for t in copies), 'copy', 'copies')}, "
        f"{size(sum(t.bytes for t in copies))} in all."
    )
    places = sorted({Pos(t.file, t.line) for t in copies} - {pos})
    related = tuple(Related(place, "This directive copies each time it runs.") for place in places)
    return Diagnostic(
        "repeated-transfer", "advice", pos, message, names[0], related, (cure,), None, saves
    )
