"""The wording and the cures of races between the gangs of a `parallel` region."""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from ...analysis.concurrency import gang_loop, is_gang_private
from ...analysis.gang_races import GangRace, gang_races
from ...analysis.symbolic.accesses import Access
from ...diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ...ir.clause_table import MODERN_NAMES
from ...ir.directives import DATA_CLAUSES
from ...ir.reductions import spell_operator
from ...source.brackets import words
from .cures import EditableRegion
from .witness import Example, describe


def check_gangs(region: EditableRegion) -> Iterator[Diagnostic]:
    return (_worded(region, race) for race in gang_races(region))


def _worded(region: EditableRegion, race: GangRace) -> Diagnostic:
    pair, values = race
    write, other = pair.first, pair.second
    mine, theirs = gang_loop(region, write), gang_loop(region, other)
    solution = Example(pair, values, region.facts.language)
    witness = solution.witness()
    what = f"{describe(witness)}{solution.assumption()}."
    first, second = sorted((write, other), key=lambda access: access.time)
    cures = list(gang_cures(region, write, other))
    if mine is None and theirs is None:
        what = f"Every gang reads and then writes `{witness.element}`{solution.assumption()}."
        why = "Outside a gang loop, all the gangs run the same statements at the same time."
        cures = _once_for_each_gang(region, write) or [*_shared_out(region, write), *cures]
    elif mine is None or theirs is None:
        why = "Every gang runs what is outside the gang loops, and no gang waits for the others."
    elif mine is theirs:
        why = "The gangs do not wait for each other between one pass of a gang loop and the next."
    else:
        why = "The gangs do not wait for each other between two loops of one `parallel` region."
        if witness.first.iteration == witness.second.iteration:
            why += " Nothing promises that one gang gets the same iteration of both."
    earlier = f"`{region.show(first.expr)}` is {'written' if first.writes else 'read'} here."
    return Diagnostic(
        "race",
        "warning",
        second.pos,
        f"{what} {why}",
        write.name,
        (Related(first.pos, earlier), Related(region.site.directive.pos, "The gangs start here.")),
        tuple(cures),
        witness,
    )


def gang_cures(region: EditableRegion, write: Access, other: Access) -> tuple[Cure, ...]:
    first, second = sorted((write, other), key=lambda access: access.time)
    apart = gang_loop(region, write) is not gang_loop(region, other)
    return (*(split_before(region, first, second) if apart else ()), _one_gang(region))


def _one_gang(region: EditableRegion) -> Cure:
    size = "num_teams" if region.site.directive.openmp else "num_gangs"
    edit = region.editor.reword(region.site.directive, f"{size}(1)", (size,))
    return Cure("Use a single gang, which is far slower: most of the device then idles", (edit,))


def _once_for_each_gang(region: EditableRegion, write: Access) -> list[Cure]:
    """An accumulation outside all loops, in a number of gangs that the user chose, may be meant.

    The serial program then cannot show which cure is right, so neither has an edit.
    """
    if write.scopes or not (write.reduces and write.is_scalar):
        return []
    if not region.site.directive.get("num_gangs"):
        return []
    clause = f"reduction({spell_operator(write.reduces, region.editor.fortran)}:{write.name})"
    return [
        Cure(f"Add `{clause}`", condition="each gang is meant to contribute"),
        Cure("Move the statement out of the region", condition="it is meant to run once"),
    ]


def _shared_out(region: EditableRegion, write: Access) -> list[Cure]:
    loop = write.scopes[0].statement if write.scopes and not write.scopes[0].called else None
    if not isinstance(loop, ir.Loop) or loop.origin or region.site.directive.openmp:
        return []
    if region.facts.loops[loop].verdict != "independent":
        return []
    if loop.directive is None:
        edit = region.editor.before(loop.pos, "loop")
    else:
        edit = region.editor.reword(loop.directive, "gang", ("seq", "auto"))
    return [Cure(f"Share the `{loop.var.name}` loop among the gangs", (edit,))]


def split_before(region: EditableRegion, first: Access, second: Access) -> list[Cure]:
    """End the region before the statement with the second access."""
    site, editor, title = region.site, region.editor, "Split the region in two"
    assert site.body is not None
    body = site.body.body
    while len(body) == 1 and isinstance(body[0], ir.Block):
        body = body[0].body
    tops = [a.scopes[0].statement if a.scopes else a.statement for a in (first, second)]
    if tops[0] is tops[1] or any(top not in body for top in tops) or site.directive.openmp:
        return []
    top = next(statement for statement in body if statement is tops[1])
    time = second.scopes[0].entry - 1 if second.scopes else second.time
    before = {a.place.root for a in region.facts.run.accesses[:time] if a.writes}
    before -= {var for scope in region.facts.run.counted for var in scope.reduced}
    for access in region.facts.run.accesses[time:]:
        kept = access.is_scalar and access.place.root not in region.facts.rules.shared
        if (kept or is_gang_private(region, access)) and access.place.root in before:
            if access.defined < time and not access.writes:
                return []
    earlier = body[: body.index(top)]
    if any(isinstance(s, ir.Declare) for s in earlier) or site.directive.get("async"):
        return [Cure(title)]
    pos = top.directive.pos if isinstance(top, ir.Loop) and top.directive else top.pos
    clauses = words(site.directive.text)
    data = [text for word, text in clauses if MODERN_NAMES.get(word, word) in DATA_CLAUSES]
    compute = " ".join(text for _, text in clauses if text not in data)
    start, end = site.directive.pos, Pos(pos.file, site.last_line)

    def lines(*texts: str) -> tuple[str, ...]:
        braces = () if editor.fortran else ("{", "}")
        return tuple(
            editor.indent(end) + text if text in braces else editor.directive(text, start)
            for text in texts
            if text in braces or (text not in "{}" and text.startswith("end") <= editor.fortran)
        )

    edits = [Edit(pos.file, pos.line, 0, lines("}", "end parallel", compute, "{"))]
    if data:
        old = editor.replace(site.directive, compute)
        opening = lines(f"data {' '.join(data)}", "{", compute)
        edits.insert(0, Edit(old.file, old.line, old.remove, opening))
        edits.append(Edit(pos.file, end.line + 1, 0, lines("}", "end data")))
    return [Cure(title, tuple(edits))]
