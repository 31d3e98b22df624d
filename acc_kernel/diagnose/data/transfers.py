"""What directives and host statements do to the two copies of each array, and what goes wrong.

Under `data copyin(a)`, `enter` notes that `a` is present. A region that writes `a` leaves a
`Difference` of the kind "device". `leave` finds no copy out to settle it, so the host's next read
of `a` meets that difference in `host_access`, and gets the warning `stale-host`.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from ... import ir
from ...analysis.concurrency import governing
from ...analysis.memory.footprints import Footprint, HostScalars, Key, key_of
from ...analysis.memory.spans import WHOLE, Span, apart, contains, meet
from ...analysis.region import RegionFacts
from ...diagnostics import NOWHERE, Diagnostic, Pos
from ...ir.clause_table import clauses_with
from ...ir.directives import DATA_CLAUSES, Directive
from ...ir.program import Site
from .copies import (
    Copies,
    Difference,
    Kind,
    Mention,
    Pending,
    Presence,
    Queue,
    may_be_same,
    overlap,
)
from .warnings import DataWarnings

_MOST_PENDING = 200


def _may_be_one(a: Key, b: Key) -> bool:
    """Whether two different variables may name one array."""
    variables = a[0], b[0]
    if a[0] is b[0] or any(getattr(var.type, "restrict", False) for var in variables):
        return False
    if isinstance(a[0].type, ir.Scalar) != isinstance(b[0].type, ir.Scalar):
        return False
    return any(var.reference or isinstance(var.type, ir.Pointer) for var in variables)


def _after_release(difference: Difference, mention: Mention) -> list[Difference]:
    """What still matters once the device's copy has gone: results that were lost, and garbage."""
    if difference.kind == "device" and not difference.used:
        return [replace(difference, ended=mention)]
    return [difference] if difference.kind == "garbage" else []


class Transfers:
    def __init__(self, warnings: DataWarnings, others_map: bool) -> None:
        """With `others_map`, another procedure may have made an array present."""
        self.warnings, self.others_map = warnings, others_map
        self.host = HostScalars(warnings.editor.fortran)
        self.state = Copies()
        self.untracked: set[ir.Var] = set()
        self.never_set: set[ir.Var] = set()  # the procedure's own arrays that the host never writes
        self.device_writes: set[Key] = set()  # by any region of the procedure
        self.found: list[Diagnostic] = []
        self._queue: tuple[Queue, str] = (None, "")

    def mentions(self, directive: Directive, *names: str) -> Iterator[tuple[Key, Mention]]:
        for clause in directive.all(*(names or DATA_CLAUSES)):
            for operand in clause.operands:
                key = key_of(operand)
                if key is None or key[0] in self.untracked:
                    # It may be another name for any array.
                    if clause.has("copies out") or directive.name == "update":
                        self.forget_copies()
                elif operand.expr is None or clause.has("may not map"):
                    self.doubt(key)
                elif not clause.has("names pointer"):
                    yield key, Mention(directive, clause, operand)

    def forget_copies(self, *, presence: bool = False) -> None:
        """After what may have moved anything. No move brings back a region's private value."""
        self.state.forget(lambda key: not self._kept_private(key), presence=presence)

    def _kept_private(self, key: Key) -> list[Difference]:
        """The writes of a scalar that regions have made only in their own copies."""
        return [each for each in self.state.of(key, "device") if each.private]

    def doubt(self, key: Key) -> None:
        self.state.forget(lambda other: overlap(key, other), presence=True)
        self.state.doubtful.add(key)

    def begin(self, directive: Directive) -> None:
        """Note a directive's queue, and apply its `wait`."""
        self._queue = None, ""
        if clause := directive.get("async"):
            value = clause.arguments[0] if clause.arguments else None
            queue: Queue = (self.host.of(value.expr) or "unknown") if value else "default"
            sync = value is not None and (ir.constant_of(value.expr) or 0) < 0
            self._queue = ("unknown" if sync else queue), value.text if value else ""
        waits = directive.all("wait")
        if waits or directive.name == "wait":
            named = [a for clause in waits for a in clause.arguments if a.key != "devnum"]
            queues: list[Queue] = [self.host.of(a.expr) or "unknown" for a in named]
            self.state.wait(queues or None, self._queue[0])

    def _touch(
        self,
        side: Literal["host", "device"],
        touch: Footprint,
        start: Pos,
        ending: Pos | None = None,
    ) -> None:
        """Check an access against the queued work, and queue it if it is asynchronous."""
        queue, text = self._queue
        certain = queue not in (None, "unknown")
        if not (certain or self.state.pending):
            return
        key, span, writes = touch.key, touch.span, touch.writes
        work = Pending(key, side, span, writes, touch.pos, queue, text, frozenset([queue]))
        for earlier in self.state.pending:
            if earlier.key == key and earlier.side == side and (earlier.writes or writes):
                if not any(may_be_same(queue, q) for q in earlier.before):
                    if meet(earlier.span, span, self._mapped(key)):
                        self.found.append(self.warnings.hazard(earlier, work, start, ending))
                        self.state.pending.remove(earlier)
                        break
        if certain and work not in self.state.pending:
            self.state.pending = [*self.state.pending[-_MOST_PENDING:], work]

    def _mapped(self, key: Key) -> Span:
        return self.state.present[key].span if key in self.state.present else WHOLE

    def _copy(
        self, key: Key, span: Span, to_host: bool, pos: Pos, ending: Pos | None = None
    ) -> None:
        self._touch("device", Footprint(key, lambda: span, not to_host, pos), pos, ending)
        self._touch("host", Footprint(key, lambda: span, to_host, pos), pos, ending)
        self._settle_aliases(key, "device", "host", "garbage", "unset")
        unset = self.state.of(key, "unset")
        is_all = span == self._mapped(key)  # the device has nothing outside it
        self.state.settle(key, WHOLE if is_all else span, "device")
        self.state.settle(key, span, "host", "garbage")
        if not to_host:
            self.state.settle(key, span, "unset")
        for difference in unset if to_host else ():
            if contains(span, difference.span) or is_all:
                self.state.add(key, replace(difference, kind="garbage"))

    def _settle_aliases(self, key: Key, *kinds: Kind) -> None:
        """What no clause here has put on the device may be there under another name."""
        presence = self.state.present.get(key)
        if presence and not presence.mention.clause.has("requires"):
            return
        for other in [other for other in self.state.differences if _may_be_one(key, other)]:
            self.state.settle(other, WHOLE, *kinds)

    def _is_absent(self, key: Key) -> bool:
        var, state = key[0], self.state
        if any(overlap(key, other) for other in (*state.doubtful, *state.present)):
            return False
        own = isinstance(var.type, ir.Array | ir.Scalar) and not (var.link_name or var.by_reference)
        return not self.others_map or (own and not self.warnings.editor.fortran)

    def enter(self, key: Key, mention: Mention, dynamic: bool = False) -> None:
        state, span, clause = self.state, self.host.section(mention.operand), mention.clause
        counts = (0, 1) if dynamic else (1, 0)
        if old := state.present.get(key):
            starts = zip(old.span.ranges, span.ranges, strict=False)
            if dynamic and any(a[0] and b[0] and a[0] != b[0] for a, b in starts):
                return self.doubt(key)
            more = old.structured + counts[0], old.dynamic + counts[1]
            state.present[key] = replace(old, structured=more[0], dynamic=more[1])
            is_new = old.ours and old.mention.directive is mention.directive and not dynamic
            if (is_new and clause.has("copies in")) or clause.always("copies in"):
                self._copy(key, span, False, mention.directive.pos)
            return
        if clause.has("requires"):
            state.present[key] = Presence(span, counts[0], 1, mention, ours=False)
            return
        ours = self._is_absent(key)
        state.forget(lambda other: overlap(key, other) and other != key)
        state.differences.pop(key, None)
        state.present[key] = Presence(span, *counts, mention, ours)
        if ours and clause.has("copies in"):
            self._copy(key, span, False, mention.directive.pos)
        elif clause.name == "device_resident":
            state.add(key, Difference("device", span, NOWHERE, used=True))
        elif ours and clause.has("maps") and "zero" not in clause.words:
            state.add(key, Difference("unset", span, mention.directive.pos, ended=mention))

    def leave(self, key: Key, mention: Mention, pos: Pos, dynamic: bool = False) -> None:
        state, old = self.state, self.state.present.get(key)
        copies = mention.clause.has("copies out")
        span = self.host.section(mention.operand)
        if old is None or (dynamic and not (old.ours and old.dynamic)):
            return self.doubt(key)
        left = 0 if mention.directive.get("finalize") else old.dynamic - dynamic
        state.present[key] = old = replace(
            old, structured=old.structured - 1 + dynamic, dynamic=left
        )
        last = not (old.structured or old.dynamic)
        if copies and ((last and old.ours) or mention.clause.always("copies out")):
            ending = mention.directive.pos if mention.directive.name == "data" else None
            self._copy(key, span, True, pos, ending)
        elif copies and last:
            state.forget(lambda other: overlap(key, other))
        if last:
            del state.present[key]
            state.forget(lambda other: overlap(key, other) and other != key)
            state.pending = [w for w in state.pending if w.key != key or w.side == "host"]
            state.change(key, lambda difference: _after_release(difference, mention))

    def update(self, directive: Directive) -> None:
        for key, mention in self.mentions(directive, *clauses_with("copies in", "copies out")):
            span = self.host.section(mention.operand)
            self._copy(key, span, mention.clause.has("copies out"), directive.pos)

    def _part(self, key: Key, newer: Difference) -> Span | None:
        """What an `update` must keep to, lest it overwrite newer values, if that can be named."""
        bounds = [bound for ends in newer.span.ranges for bound in ends]
        atoms = {atom for bound in bounds if bound for atom in bound.all_atoms()}
        current = {atom for value in self.host.values.values() for atom in value.atoms()}
        is_named = all(bounds) and all(a in current for a in atoms if a.op == "unknown")
        return newer.span if newer.span.fill == "all" and is_named else None

    def host_access(self, touch: Footprint, start: Pos) -> None:
        key, span, state = touch.key, touch.span, self.state
        self._queue = None, ""
        self._touch("host", touch, start)
        if touch.writes:
            state.settle(key, span, "device", "garbage")
            if key in state.present and contains(self._mapped(key), span) | (span.fill != "some"):
                state.add(key, Difference("host", span, touch.pos))
            return
        for difference in state.of(key, "device", "garbage"):
            ended = difference.ended
            mapped = self.host.section(ended.operand) if ended else self._mapped(key)
            if not meet(difference.span, span, mapped):
                continue
            if difference.kind == "garbage" and ended:
                found = self.warnings.uninitialized(key, touch.pos, difference, ended)
            else:
                presence = state.present.get(key)
                part = self._part(key, difference) if state.of(key, "host") else None
                found = self.warnings.stale_host(key, touch.pos, start, difference, presence, part)
            self.found.append(found)
            break

    def compute(self, site: Site, facts: RegionFacts) -> None:
        directive, state = site.directive, self.state
        mentions = list(self.mentions(directive))
        for key, mention in mentions:
            self.enter(key, mention)
        own = directive.variables("private", "firstprivate")
        touches = [t for t in self._footprints(site, facts) if t.key[0] not in own]
        named = {key for key, _ in mentions}
        if None in facts.by_root or any(t.writes and t.key[0] in self.untracked for t in touches):
            state.forget(lambda key: not isinstance(key[0].type, ir.Scalar))
            touches = [t for t in touches if isinstance(t.key[0].type, ir.Scalar)]
        for touch in touches:
            if touch.writes and (touch.key in state.present or touch.key[0].reference):
                self._settle_aliases(touch.key, "host", "unset")
            if touch.key in state.present:
                self._device_access(touch, directive)
            elif touch.writes:
                state.forget(lambda key, touch=touch: overlap(key, touch.key))  # type: ignore[misc]
                scalar = isinstance(touch.key[0].type, ir.Scalar)
                if (scalar or not self.others_map) and touch.key not in named:
                    if not any(overlap(touch.key, k) for k in (*state.present, *state.doubtful)):
                        self._touch("host", replace(touch, pos=directive.pos), directive.pos)
        for key, mention in mentions:
            self.leave(key, mention, directive.pos)

    def _footprints(self, site: Site, facts: RegionFacts) -> Iterator[Footprint]:
        """Of what the region shares with the host. Notes the scalars whose values are lost."""
        reduced = site.directive.variables("reduction")
        for scope in facts.run.loops.values():
            reduced |= {*scope.reduced, *facts.loops[scope.loop].reductions}
        touches = list(self.host.region(facts))
        # The variable of a `loop` construct is private, and so is that of any Fortran `do`.
        counters = {
            scope.variable
            for scope in facts.run.loops.values()
            if site.directive.name != "parallel" or self.warnings.editor.fortran or governing(scope)
        }
        own = site.directive.variables("private", "firstprivate")
        for var in (capture.var for capture in site.captures if capture.var not in own | counters):
            self._read_lost(facts, var)
        for touch in touches:
            var = touch.key[0]
            if not isinstance(var.type, ir.Scalar) or var in facts.rules.shared or var in reduced:
                yield touch
            elif site.directive.name == "kernels":
                self.state.forget(lambda key, var=var: key[0] is var)  # type: ignore[misc]
            elif touch.writes and var not in counters | own | self.untracked:
                self._lose(site, facts, touch)

    def _read_lost(self, facts: RegionFacts, var: ir.Var) -> None:
        """A region takes in a scalar whose value an earlier region kept to itself.

        One that only bounds an outer loop has no accesses.
        """
        lost = self._kept_private((var, ()))
        uses = (access for access in facts.run.accesses if access.place.root is var)
        if lost and not next((access.writes for access in uses), False):
            self.found.append(self.warnings.lost((var, ()), lost[0]))

    def _lose(self, site: Site, facts: RegionFacts, write: Footprint) -> None:
        """A region writes a firstprivate scalar. That is a loss unless it is only a temporary."""
        var = write.key[0]
        uses = [access for access in facts.run.accesses if access.place.root is var]
        capture = next((c for c in site.captures if c.var is var), None)
        if capture is None or capture.owner or var in facts.run.aliased:
            return
        is_gathered = all(a.reduces for a in uses) and any(a.scopes for a in uses)
        if is_gathered or any(access.atomic or access.by_name for access in uses):
            return  # the host is given these
        writes = [access for access in uses if access.writes]
        is_flag = all(w.scopes and w.conditions and not w.value_depth for w in writes)
        if not uses[-1].writes and not (is_flag and not uses[0].writes):
            return
        lost = Difference("device", WHOLE, write.pos, private=site.directive)
        if (var.link_name or capture.outlives) and (
            is_flag or writes == uses or not uses[-1].scopes
        ):
            self.found.append(self.warnings.lost(write.key, lost))
        else:
            self.state.add(write.key, lost)

    def _device_access(self, touch: Footprint, directive: Directive) -> None:
        key, state = touch.key, self.state
        presence = state.present[key]
        if touch.writes and apart(touch.span, presence.span):
            return  # a condition keeps it from happening, or else it is out of bounds
        self._touch("device", touch, directive.pos)
        if touch.writes:
            state.settle(key, touch.span, "host", "unset")
            state.add(key, Difference("device", touch.span, touch.pos, touch.used))
            return
        state.change(key, lambda d: [replace(d, used=True) if d.kind == "device" else d])
        for difference in state.of(key, "unset", "host") if touch.certain else ():
            if not meet(difference.span, touch.span, presence.span):
                continue
            if difference.kind == "host":
                part = self._part(key, difference) if key in self.device_writes else None
                found = self.warnings.stale_device(
                    key, touch.pos, directive, difference, presence, part
                )
            elif any(meet(d.span, touch.span, presence.span) for d in state.of(key, "host")):
                continue
            else:
                never_set = key[0] in self.never_set
                found = self.warnings.uninitialized(
                    key, touch.pos, difference, presence.mention, never_set
                )
            self.found.append(found)
            break
