"""Whether the host may read a scalar after a compute region, from the outlines of `ir/host.py`.

This is liveness, worked out backwards through the region's procedure. Any doubt means "it may".
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from .. import ir
from ..ir.host import At, Choice, Invoke, Jump, Repeat, Step, Steps, Use, flattened, sites_in
from ..ir.outline import steps_of
from ..ir.program import Capture, Site, Unit


class Afterwards:
    """The answers for one program."""

    def __init__(self, units: Sequence[Unit]) -> None:
        outlines = (outline.steps or () for unit in units for outline in unit.outlines)
        self._outlines = {site: steps for steps in outlines for site in sites_in(steps)}
        self._readers: dict[tuple[int, ir.Var, bool, bool], set[Site]] = {}
        self._contained = {site for unit in units for site in _in_contained_procedures(unit)}

    def may_read(self, site: Site, capture: Capture, elsewhere: bool, pointers: bool) -> bool:
        """`elsewhere` counts other procedures as readers, and `pointers` any address once taken."""
        if site not in self._outlines:
            return True
        var, outline = capture.var, self._outlines[site]
        outlives = elsewhere and bool(capture.outlives or capture.owner or var.link_name)
        key = id(outline), var, outlives, pointers
        if key not in self._readers:
            # A contained procedure contains none, so those that it calls cannot see its own locals.
            is_unseen = site in self._contained and not (capture.outlives or var.link_name)
            self._readers[key] = _Liveness(var, outlives, is_unseen).sites(outline, pointers)
        return site in self._readers[key]

    def counters_around(self, site: Site) -> set[ir.Var]:
        """The variables of the host's counted loops that the site stands in."""
        return {
            step.var
            for step in flattened(self._outlines.get(site, ()))
            if isinstance(step, Repeat) and step.var and site in sites_in(step.body)
        }


def _in_contained_procedures(unit: Unit) -> list[Site]:
    outlines = unit.outlines if unit.language == "fortran" else []
    steps = (step for outline in outlines for step in flattened(outline.steps))
    called = {step.name for step in steps if isinstance(step, Invoke) and step.internal}
    names = [outline.name for outline in outlines]
    contained = (each for each in outlines if each.name in called and names.count(each.name) == 1)
    return [site for outline in contained for site in sites_in(outline.steps)]


@dataclass
class _Liveness:
    var: ir.Var
    outlives: bool  # callers and callees can read it
    is_unseen: bool = False  # not even internal procedures can
    found: set[Site] = field(default_factory=set)
    at_return: bool = False
    at_label: bool = False

    def sites(self, outline: Steps, pointers: bool) -> set[Site]:
        """Those after which the variable is live."""
        steps = list(flattened(outline))
        uses = (step for step in steps if isinstance(step, Use) and step.var is self.var)
        if pointers and any(use.mode == "lend" for use in uses):
            return {step.site for step in steps if isinstance(step, At)}
        self.at_return = self.outlives
        self.at_label = self.outlives or any(map(self._reads, steps))
        if self._before(outline, self.at_return) and not self.at_return:
            self.at_return = True  # it may be static, and the next call starts by reading it
            self._before(outline, True)
        return self.found

    def _reads(self, step: Step) -> bool:
        match step:
            case Use(var, mode, _, members, subscripts):
                return var is self.var and (mode != "write" or bool(members or subscripts))
            case Invoke():
                return self.outlives or (step.internal and not self.is_unseen)
            case At(site):
                return self._is_named(site) or self._is_input(site)
        return False

    def _is_named(self, site: Site) -> bool:
        """The clauses that the host evaluates are kept as text."""
        name, directive = self.var.name.lower(), site.directive
        private = sum(operand.var is self.var for operand in directive.operands("private"))
        return re.findall(r"\w+", directive.text.lower()).count(name) > private

    def _is_input(self, site: Site) -> bool:
        if site.body is None:
            return False
        if all(capture.var is not self.var for capture in site.captures):
            return self.outlives and bool(ir.find(site.body, ir.Call))
        inside = _Liveness(self.var, self.outlives, at_label=True)
        return inside._before(steps_of(site.body), False)

    def _before(
        self, steps: Sequence[Step], live: bool, at_break: bool = True, at_continue: bool = True
    ) -> bool:
        """Whether it is live before the steps, given whether it is after them."""
        for step in reversed(steps):
            match step:
                case Use(var, "write", _, (), ()) if var is self.var:
                    live = False
                case Jump(kind):
                    others = {"break": at_break, "continue": at_continue, "goto": self.at_label}
                    live = others.get(kind, self.at_return)
                case Choice(((Repeat(body, None) as cases,), ())) if not cases.pos.line:
                    # A `switch` may start at any of its steps.
                    self._before(body, live, live, at_continue)
                    jumps = any(isinstance(s, Jump) and s.kind != "break" for s in flattened(body))
                    live |= any(map(self._reads, flattened(body))) or (jumps and self.at_label)
                case Choice(arms):
                    live = any([self._before(arm, live, at_break, at_continue) for arm in arms])
                case Repeat(body):
                    if self._before(body, live, live, live) and not live:
                        self._before(body, True, False, True)
                        live = True
                case At(site, body):
                    if live:
                        self.found.add(site)
                    live = self._before(body, live, at_break, at_continue) or self._reads(step)
                case _:
                    live = live or self._reads(step)
        return live
