"""The wording and the cures of the data-flow warnings."""

from __future__ import annotations

from ... import ir
from ...analysis.effects import root_of
from ...analysis.memory.footprints import Key
from ...analysis.memory.spans import Span
from ...analysis.symbolic.poly import to_expr
from ...diagnostics import Cure, Diagnostic, Edit, Pos, Related
from ...ir.clause_table import adding
from ...ir.directives import Directive
from ...ir.show import show
from ..edits import Editor
from .copies import Difference, Mention, Pending, Presence

WITH_COPY_OUT = adding("copies out", "maps", "releases")
WITH_COPY_IN = adding("copies in", "maps")


def _is_own_bound(end: ir.Expr, key: Key) -> bool:
    """Whether it is where the array itself starts or ends, which a section leaves out."""
    own = {bound for bound in ir.find(end, ir.Bound) if root_of(bound.view)[0] is key[0]}
    match sorted(own, key=lambda bound: bound.which):
        case [ir.Bound(which="lower") as lower]:
            return end == lower
        case [ir.Bound(which="extent") as extent, ir.Bound(which="lower") as lower]:
            rest = ir.binary("-", ir.binary("-", end, lower), extent)
            return ir.constant_of(ir.gathered(rest)) == -1
    return False


class DataWarnings:
    def __init__(self, editor: Editor, language: ir.Language) -> None:
        self.editor, self.language = editor, language

    def _name(self, key: Key) -> str:
        return ("%" if self.editor.fortran else ".").join((key[0].name, *key[1]))

    def _section(self, key: Key, span: Span) -> str:
        fortran, parts = self.editor.fortran, []
        for low, high in span.ranges:
            end = low and high and (high if fortran else high - low + 1)
            a, b = (bound and to_expr(bound, for_launch=False) for bound in (low, end))
            if not (a and b):
                return self._name(key)
            ends = ("" if _is_own_bound(e, key) else show(e, self.language) for e in (a, b))
            parts.append(":".join(ends))
        inside = f"({','.join(reversed(parts))})" if fortran else f"[{']['.join(parts)}]"
        return self._name(key) + (inside if parts else "")

    def moved(self, mention: Mention, clauses: dict[str, str]) -> tuple[Cure, ...]:
        if mention.clause.name not in clauses or mention.directive.openmp:
            return ()
        clause = f"{clauses[mention.clause.name]}({mention.operand.text})"
        edit = self.editor.without(mention.directive, mention.operand.base, clause)
        return (Cure(f"Write `{clause}` in place of `{mention.clause.name}`", (edit,)),)

    def _insert(self, text: str, pos: Pos) -> Cure:
        return Cure(f"Add `{text}`", (self.editor.before(self.editor.statement_start(pos), text),))

    def _update(self, direction: str, presence: Presence, pos: Pos) -> Cure:
        operand = presence.mention.operand.text
        if self.editor.like.openmp:
            way = "from" if direction == "self" else "to"
            return self._insert(f"target update {way}({operand})", pos)
        return self._insert(f"update {direction}({operand})", pos)

    def stale_host(
        self, key: Key, pos: Pos, start: Pos, newer: Difference, presence: Presence | None
    ) -> Diagnostic:
        """`start` is where the host's loops around the read begin."""
        name = self._name(key)
        related = [Related(newer.pos, f"The device writes `{name}` here.")]
        cures: tuple[Cure, ...] = ()
        why = "and nothing has copied it back since"
        if (construct := newer.private) is not None:
            why = (
                f"but only in its own copy: in a `{construct.name}` region a scalar is firstprivate"
            )
            clause = f"map(tofrom:{name})" if construct.openmp else f"copy({name})"
            cures = (Cure(f"Add `{clause}`", (self.editor.reword(construct, clause),)),)
        elif (ended := newer.ended) is not None:
            why = f"and `{ended.clause.name}` dropped the device's copy without copying it back"
            related.append(Related(ended.directive.pos, f"This does not copy `{name}` back."))
            cures = self.moved(ended, WITH_COPY_OUT)
        elif presence is not None:
            related.append(
                Related(presence.mention.directive.pos, f"`{name}` is present from here.")
            )
            cures = (self._update("self", presence, start),)
        message = (
            f"The host reads old values of `{name}`. The device wrote "
            f"`{self._section(key, newer.span)}` on line {newer.pos.line}, {why}."
        )
        return Diagnostic("stale-host", "warning", pos, message, key[0].name, tuple(related), cures)

    def stale_device(
        self, key: Key, pos: Pos, construct: Directive, newer: Difference, presence: Presence
    ) -> Diagnostic:
        name, since = self._name(key), presence.mention.directive.pos
        message = (
            f"The device reads old values of `{name}`. The host wrote "
            f"`{self._section(key, newer.span)}` on line {newer.pos.line}, and nothing has copied "
            "it to the device since: a data clause moves nothing that is already present."
        )
        related = (
            Related(newer.pos, f"The host writes `{name}` here."),
            Related(since, f"`{name}` is present from here."),
        )
        cures = (self._update("device", presence, construct.pos),)
        return Diagnostic("stale-device", "warning", pos, message, key[0].name, related, cures)

    def uninitialized(self, key: Key, pos: Pos, unset: Difference, mention: Mention) -> Diagnostic:
        name, section = self._name(key), self._section(key, unset.span)
        origin = f"`{mention.clause.name}` on line {mention.directive.pos.line}"
        if unset.kind == "garbage":
            message = (
                f"The host reads `{section}`, which was copied back from the device although "
                f"nothing wrote it there: {origin} allocates it without copying it in."
            )
        else:
            message = (
                f"The device reads `{section}` before anything has written it there: {origin} "
                "allocates it without copying it in."
            )
        related = (Related(mention.directive.pos, f"`{name}` is allocated here, with no values."),)
        cures = self.moved(mention, WITH_COPY_IN)
        return Diagnostic(
            "uninitialized-device", "warning", pos, message, key[0].name, related, cures
        )

    def hazard(
        self, earlier: Pending, later: Pending, start: Pos, ending: Pos | None
    ) -> Diagnostic:
        """`ending` is the `data` construct whose last copy is the later access, if it is one."""
        name, queue = self._name(later.key), earlier.queue_text
        section = self._section(later.key, later.span)
        who = "The host" if later.side == "host" and later.queue is None else "Synchronous work"
        if later.queue is not None:
            who = f"Work on {_queue(later.queue_text)}"
        elif ending:
            who = "The copy at the end of the `data` region"
        message = (
            f"{who} {'writes' if later.writes else 'reads'} `{section}` "
            f"while the work of line {earlier.pos.line}, on {_queue(queue)}, may still be "
            f"{'writing' if earlier.writes else 'reading'} it. Nothing waits for that queue."
        )
        text = f"wait({queue})" if queue else "wait"
        if later.queue is not None:
            text += f" async({later.queue_text})" if later.queue_text else " async"
        if self.editor.like.openmp:
            text = "taskwait"
        edits = (Edit(start.file, start.line, 0, (self.editor.directive(text, start),)),)
        cure = Cure(f"Add `{text}`", edits) if ending else self._insert(text, start)
        related = (
            Related(earlier.pos, f"This is queued, and uses `{name}`."),
            *([Related(ending, "The region starts here.")] if ending else []),
        )
        return Diagnostic(
            "async-hazard", "warning", later.pos, message, later.key[0].name, related, (cure,)
        )


def _queue(text: str) -> str:
    return f"queue `{text}`" if text else "the default queue"
