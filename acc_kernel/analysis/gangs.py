"""Races between the gangs of a `parallel` region, which nothing makes wait for each other.

Every gang runs what is outside the gang loops, and one may be in the second loop while another is
still in the first.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from .. import ir
from ..diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ..directives.nodes import DATA_CLAUSES, Directive
from .accesses import Access, Scope
from .cures import Region, governing
from .edits import words
from .equations import Pair
from .poly import poly
from .solver import Relation, example, pin_opaque
from .state import may_touch
from .witness import Example, describe

_MOST_PAIRS = 24  # for one block of memory


def is_gang_private(region: Region, access: Access) -> bool:
    directive, root = region.site.directive, access.place.root
    if directive.name != "parallel":
        return False
    named = {o.var for o in directive.operands("private", "firstprivate", "reduction")}
    return root in named or (root in region.facts.run.homes and not access.place.follows)


def gang_loop(region: Region, access: Access) -> Scope | None:
    if access.call and access.call.directive and access.call.directive.get("gang"):
        return next((s for s in access.scopes if s.called), None)
    return next((s for s in access.scopes if "gang" in region.levels(s)), None)


def has_one_gang(directive: Directive) -> bool:
    clause = directive.get("num_gangs")
    return clause is not None and all(ir.constant_of(a.expr) == 1 for a in clause.arguments)


def check_gangs(region: Region) -> Iterator[Diagnostic]:
    directive, facts = region.site.directive, region.facts
    clause = directive.get("num_gangs")
    if has_one_gang(directive):
        return
    shares = any("gang" in levels for levels in region.parallel.values())
    if directive.name != "parallel" or not (clause or shares):
        return
    blocks: dict[object, dict[object, Access]] = {}
    for access in facts.run.accesses:
        root = access.place.root
        shared = not access.is_scalar or (root in facts.rules.shared and not access.counts)
        reduced = any(root in scope.reduced for scope in access.scopes)
        if shared and access.place.exact and not reduced and not is_gang_private(region, access):
            key = access.place, access.writes, access.scopes, access.conditions
            blocks.setdefault(access.place.block(), {}).setdefault(key, access)
    for block in blocks.values():
        pairs = islice(_suspects(region, list(block.values())), _MOST_PAIRS)
        yield from islice(filter(None, (_check(region, *pair) for pair in pairs)), 1)


def _suspects(region: Region, block: list[Access]) -> Iterator[tuple[Access, Access]]:
    loops = {access: gang_loop(region, access) for access in block}
    for write in (access for access in block if access.writes):
        for other in block:
            mine, theirs = loops[write], loops[other]
            if mine is None and theirs is None:
                # Gangs that all write one value and then read it agree with each other.
                suspect = not other.writes and other.time < write.time
            elif mine is None:
                suspect = other.writes or other.time < write.time
            elif mine is theirs:
                suspect = bool(mine.parent and mine.parent.counter)
            else:
                suspect = not other.writes or (theirs is not None and other.time > write.time)
            if suspect and not (write.atomic and other.atomic):
                if may_touch(write, other, region.facts.rules.fortran):
                    yield write, other


def _check(region: Region, write: Access, other: Access) -> Diagnostic | None:
    mine, theirs = gang_loop(region, write), gang_loop(region, other)
    common = sum(a is b for a, b in zip(write.scopes, other.scopes, strict=False))
    depth = mine.depth - 1 if mine is not None and mine is theirs else common + 1
    pair, relations = Pair(write, other, depth), [None]
    if not pin_opaque(pair):
        return None
    if mine and theirs and mine.counter and theirs.counter:
        relation = _other_iteration(pair, mine, theirs)
        fixed = mine is theirs or all(map(_is_static, (mine, theirs)))
        relations = [relation] if fixed else [relation, None]  # type: ignore[list-item]
    lowest = int(region.facts.rules.fortran)
    found = (example(pair, relation, lowest) for relation in relations)
    if (values := next((v for v in found if v is not None), None)) is None:
        return None
    solution = Example(pair, values, region.facts.language)
    witness = solution.witness()
    what = f"{describe(witness)}{solution.assumption()}."
    first, second = sorted((write, other), key=lambda access: access.time)
    cures = list(gang_cures(region, write, other))
    if mine is None and theirs is None:
        what = f"Every gang reads and then writes `{witness.element}`{solution.assumption()}."
        why = "Outside a gang loop, all the gangs run the same statements at the same time."
        cures[:0] = _shared_out(region, write)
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


def gang_cures(region: Region, write: Access, other: Access) -> tuple[Cure, ...]:
    first, second = sorted((write, other), key=lambda access: access.time)
    apart = gang_loop(region, write) is not gang_loop(region, other)
    return (*(_two_regions(region, first, second) if apart else ()), _one_gang(region))


def _other_iteration(pair: Pair, mine: Scope, theirs: Scope) -> Relation:
    assert mine.counter and mine.counter.steps and theirs.counter and theirs.counter.steps
    there = poly(pair.prime(theirs.counter)) - pair.primed(theirs.counter.steps.start)
    return Relation(there - poly(mine.counter) + mine.counter.steps.start)


def _is_static(scope: Scope) -> bool:
    """`gang(static:...)` gives the same iteration of every such loop to the same gang."""
    directive = governing(scope)
    clauses = directive.all("gang") if directive else []
    return any(argument.key == "static" for clause in clauses for argument in clause.arguments)


def _one_gang(region: Region) -> Cure:
    size = "num_teams" if region.site.directive.openmp else "num_gangs"
    edit = region.editor.reword(region.site.directive, f"{size}(1)", (size,))
    return Cure("Use a single gang", (edit,))


def _shared_out(region: Region, write: Access) -> list[Cure]:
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


def _two_regions(region: Region, first: Access, second: Access) -> list[Cure]:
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
    data = [
        text
        for word, text in clauses
        if word.removeprefix("p") in DATA_CLAUSES or word in DATA_CLAUSES
    ]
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
