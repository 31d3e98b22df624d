"""The facts of the data-flow warnings, which codes.py words, and their cures as edits."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ... import ir
from ...analysis.effects import root_of
from ...analysis.memory.footprints import Key
from ...analysis.memory.spans import WHOLE, Span
from ...analysis.symbolic.poly import to_expr
from ...codes import Remedy
from ...diagnostics import NOWHERE, Cure, Diagnostic, Edit, Pos
from ...ir.clause_table import adding
from ...ir.directives import Directive
from ...ir.show import show
from ...wording import Facts, facts_of, fill, place, plain_cure, worded
from ..edits import Editor
from .boundaries import on_device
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

    def cure(self, remedy: Remedy, facts: Facts, mentions: Iterable[Mention]) -> Cure | None:
        """The remedy as an edit, if it can be one. `mentions` are clauses that it may change."""
        plain = plain_cure(remedy, facts)
        if plain and remedy.copy_at:
            clauses = WITH_COPY_IN if remedy.copy_at == "mapped" else WITH_COPY_OUT
            for mention in mentions:
                if mention.clause.name in clauses and not mention.directive.openmp:
                    return self._with_clause(mention, clauses[mention.clause.name])
        text = fill(remedy.openmp if self.editor.like.openmp else remedy.add, facts)
        if not (plain and plain.edits and text):
            return None
        pos = place(facts, "before")
        start = pos if "at_end" in facts else self.editor.statement_start(pos)
        return Cure(
            plain.title if remedy.title else f"Add `{text}`", (self.editor.before(start, text),)
        )

    def _without(self, mention: Mention, clause: str) -> Edit:
        return self.editor.without(mention.directive, mention.text, clause, but="reduction")

    def _with_clause(self, mention: Mention, name: str) -> Cure:
        if name == "copy" and mention.operand.var and mention.operand.var.constant:
            name = "copyin"
        clause = f"{name}({mention.text})"
        edit = self._without(mention, clause)
        return Cure(f"Write `{clause}` in place of `{mention.clause.name}`", (edit,))

    def _warning(
        self,
        facts: Facts,
        key: Key,
        span: Span,
        part: Span | None = None,
        **mentions: Mention | None,
    ) -> Diagnostic:
        """`mentions` are the clauses at the places `mapped` and `unmapped`.

        A cure updates `part` of the array if that is given, and otherwise all that is mapped.
        """
        name, element = self._name(key), self._section(key, span)
        facts = {**facts, "variable": key[0].name, "named": "1", "name": name, "element": element}
        given = {where: mention for where, mention in mentions.items() if mention}
        for where, mention in given.items():
            facts |= facts_of(facts["kind"], **{where: mention.directive.pos})
            facts[f"{where}.directive"] = mention.clause.name
        if "mapped" in given:
            facts["section"] = self._section(key, part) if part else given["mapped"].text
        return worded(facts, lambda remedy, facts: self.cure(remedy, facts, given.values()))

    def stale_host(
        self,
        key: Key,
        pos: Pos,
        start: Pos,
        newer: Difference,
        presence: Presence | None,
        part: Span | None,
    ) -> Diagnostic:
        """`start` is where the host's loops around the read begin."""
        facts = facts_of("stale-host", here=pos, writer=newer.pos, before=start)
        if newer.pos == NOWHERE and presence:
            facts = facts_of("only-on-device", here=pos, before=start)
        if (construct := newer.private) is not None:
            return self._of_firstprivate(facts, key, construct)
        mapped = presence.mention if presence and not newer.ended else None
        return self._warning(facts, key, newer.span, part, mapped=mapped, unmapped=newer.ended)

    def with_loop_on_device(self, found: Diagnostic, loop: Pos) -> Diagnostic:
        """That saves the copy in each direction which the other cures need."""
        if found.code != "stale-host" or self.editor.like.openmp or not self.editor.header(loop):
            return found
        return replace(found, cures=(on_device(loop, self.editor), *found.cures))

    def lost(self, key: Key, write: Difference) -> Diagnostic:
        """Of a firstprivate scalar that other procedures can read."""
        assert write.private
        facts = facts_of("lost-scalar", here=write.pos, region=write.private.pos)
        return self._of_firstprivate(facts, key, write.private)

    def _of_firstprivate(self, facts: Facts, key: Key, construct: Directive) -> Diagnostic:
        name = self._name(key)
        clause = f"map(tofrom:{name})" if construct.openmp else f"copy({name})"
        cure = Cure(f"Add `{clause}`", (self.editor.reword(construct, clause),))
        found = self._warning({**facts, "private": construct.name}, key, WHOLE)
        return replace(found, cures=(cure,))

    def stale_device(
        self,
        key: Key,
        pos: Pos,
        construct: Directive,
        newer: Difference,
        presence: Presence,
        part: Span | None,
    ) -> Diagnostic:
        facts = facts_of("stale-device", here=pos, writer=newer.pos, before=construct.pos)
        return self._warning(facts, key, newer.span, part, mapped=presence.mention)

    def uninitialized(
        self, key: Key, pos: Pos, unset: Difference, mention: Mention, never_set: bool = False
    ) -> Diagnostic:
        if never_set:
            found = self._warning(facts_of("never-set", here=pos), key, unset.span, mapped=mention)
            clause = f"create(zero: {mention.text})"
            edit = self._without(mention, clause)
            return replace(found, cures=(Cure(f"Write `{clause}`", (edit,)), *found.cures))
        kind = "unset-on-host" if unset.kind == "garbage" else "unset-on-device"
        return self._warning(facts_of(kind, here=pos), key, unset.span, mapped=mention)

    def hazard(
        self, earlier: Pending, later: Pending, start: Pos, ending: Pos | None
    ) -> Diagnostic:
        """`ending` is the `data` construct whose last copy is the later access, if it is one."""
        queued = later.queue is not None
        facts = facts_of(
            "hazard",
            here=later.pos,
            writes=later.writes,
            host=later.side == "host" and not queued and not ending,
            queued=queued,
            queue=queued and later.queue_text,
            earlier=earlier.pos,
            earlier_writes=earlier.writes,
            earlier_queue=earlier.queue_text,
            region=ending,
            at_end=bool(ending),
            before=start,
        )
        return self._warning(facts, later.key, later.span)
