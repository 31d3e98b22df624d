"""Stale, uninitialised and unordered data, found by following each host procedure's outline.

Only what holds on every path is reported. A loop is taken to run at least twice, and whatever
leaves our sight (an alias, a call that may move data, a `goto`) ends what we know of an array.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from ... import ir
from ...analysis.effects import holds_address
from ...analysis.memory.footprints import Footprint, key_of
from ...analysis.memory.spans import WHOLE
from ...analysis.region import RegionFacts
from ...diagnostics import Diagnostic, Pos
from ...ir.clause_table import clauses_with
from ...ir.directives import COMPUTE
from ...ir.host import At, Choice, Invoke, Jump, Repeat, Step, Use, flattened
from ...ir.program import Site, Unit
from ..edits import Editor
from .copies import Copies, Presence, joined
from .transfers import Transfers
from .warnings import DataWarnings

_API = re.compile(
    r"\b(acc_(p|present_or_)?(copy|create|delete|update|map|memcpy|wait|async)|cuda\w+Synchronize)",
    re.I,
)
_CHOOSES_DEVICE = re.compile(
    r"acc_set_device|\bset\s+device_(type|num)|omp_set_default_device", re.I
)
_HARMLESS_API = re.compile(r"acc_(get_|on_device|is_present)")
_DEEPEST = 4  # loops with directives in them, each of which is followed twice


def check_data_flow(
    units: Sequence[Unit], facts: Mapping[Site, RegionFacts], followed: Sequence[Unit] = ()
) -> list[Diagnostic]:
    """For a device with memory of its own. It follows the procedures of every unit, or of those
    that are named. `facts` has their compute constructs."""
    sites = [site for unit in units for site in unit.sites]
    texts = [text for unit in units for text in unit.sources.values()]
    if any(map(_CHOOSES_DEVICE.search, texts)):
        return []  # any region may run on the host, or on another device
    calls_api = any(map(_API.search, texts))
    holders = sum(site.directive.name in ("data", "enter data", "declare") for site in sites)
    found: dict[object, Diagnostic] = {}
    for unit in followed or units:
        for outline in unit.outlines:
            steps = list(flattened(outline.steps))
            mine = [step.site for step in steps if isinstance(step, At)]
            if not mine or Jump("goto") in (step for step in steps if isinstance(step, Jump)):
                continue
            held = sum(site.directive.name in ("data", "enter data", "declare") for site in mine)
            editor = Editor(unit.sources, unit.language, mine[0].directive)
            walk = _Walk(DataWarnings(editor, unit.language), calls_api or held < holders)
            walk.facts, walk.others_act = facts, calls_api or len(mine) < len(sites)
            walk.start(steps, mine)
            walk.follow(outline.steps or ())
            for warning in walk.found:
                key = warning.code, warning.variable, warning.related[0].pos
                found.setdefault(key, warning)
    return list(found.values())


def _is_address(use: Use) -> bool:
    """Whether it may be of a pointer's own value."""
    return holds_address(use.var.type) and not isinstance(use.var.type, ir.View)


class _Walk(Transfers):
    facts: Mapping[Site, RegionFacts]
    others_act: bool  # another procedure may move data, or wait

    def start(self, steps: list[Step], sites: list[Site]) -> None:
        self._lent: list[ir.Var] = []
        self._loops: list[tuple[list[Copies], list[Copies]]] = []  # at `break`, at `continue`
        self._sweep: list[Repeat] = []  # the innermost loops, which have no directives in them
        self._repeated: list[Repeat] = []  # the loops that are on their second trip
        self._choices: list[int] = []  # the number of loops around each choice that we are in
        self._chancy: set[int] = set()  # the warnings from inside a choice inside a loop
        lent: list[ir.Var] = []
        for step in steps:
            if isinstance(step, Use) and step.mode == "lend":
                lent.append(step.var)
            elif isinstance(step, Use) and step.mode == "write":
                aliases = _is_address(step) or getattr(step.var.type, "may_alias", False)
                if lent and aliases and (not step.subscripts or step.members):
                    self.untracked.update((*lent, step.var))
                lent = []
            elif isinstance(step, Invoke):
                self.untracked.update(lent if step.name == "acc_deviceptr" else ())
                lent = []
            elif isinstance(step, At):
                operands = step.site.directive.operands("use_device")
                self.untracked.update(operand.var for operand in operands if operand.var)
                lent = []
        variables = {step.var for step in steps if isinstance(step, Use)}
        self.untracked |= {var for var in variables if getattr(var.type, "may_alias", False)}
        self.untracked |= {v for v in variables if v.selector}
        self.untracked |= {v.selector[0] for v in variables if v.selector}
        named = {o.var for s in sites for o in s.directive.operands("create") if o.var}
        for site in sites:
            regional = self.facts[site].run.accesses if site.body else ()
            self.device_writes |= {
                (a.place.root, ()) for a in regional if a.writes and a.place.root
            }
            named -= {o.var for o in site.directive.operands(*clauses_with("copies out"))}
            named -= {capture.var for capture in site.captures if capture.outlives}
        own = {var for var in named if not (var.link_name or isinstance(var.type, ir.Pointer))}
        self.never_set = own - variables
        declares = {d: None for site in sites for d in site.enclosing if d.name == "declare"}
        for key, mention in (m for directive in declares for m in self.mentions(directive)):
            if key[0].link_name:
                self.state.present[key] = Presence(WHOLE, 1, 0, mention, ours=False)

    def follow(self, steps: Sequence[Step]) -> None:
        for step in steps:
            if not self.state.reachable:
                return
            count = len(self.found)
            match step:
                case Use():
                    self._use(step)
                case Invoke():
                    self._invoke(step)
                case At():
                    self._lent = []
                    self._directive(step)
                case Repeat():
                    self._repeat(step)
                case Choice(arms):
                    self._choose(arms)
                case Jump(kind):
                    if kind in ("break", "continue") and self._loops:
                        self._loops[-1][kind == "continue"].append(self.state.fork())
                    self.state.reachable = False
            if any(self._choices):
                self._chancy.update(map(id, self.found[count:]))

    def _use(self, use: Use) -> None:
        var, key = use.var, (use.var, use.members)
        if use.mode != "read" and not use.subscripts and not isinstance(var.type, ir.View):
            self.host.change(var, len(self._sweep))
        if use.mode == "lend":
            self._lent.append(var)
            self.state.forget(lambda other: other[0] is var)
        elif var in self.untracked:
            if use.mode == "write" and use.subscripts:
                self.state.forget(lambda other: not isinstance(other[0].type, ir.Scalar))
        elif not use.subscripts and (use.members or _is_address(use)):
            if use.mode == "write":
                moved = not use.members and _is_address(use)
                self.state.forget(lambda other: other[0] is var, presence=moved)
        elif self.state.present or self.state.differences or self.state.pending:
            sure = len(self._loops) - len(self._sweep) >= max(self._choices, default=0)
            span = self.host.use(use, sure)
            starts = [loop.pos for loop in self._sweep if loop.pos.line]
            touch = Footprint(key, lambda: span, use.mode == "write", use.pos)
            count = len(self.found)
            self.host_access(touch, starts[0] if starts else self._place_before(use))
            if starts and self._is_forgotten(self._sweep[0]):
                self.found[count:] = (
                    self.warnings.with_loop_on_device(found, starts[0])
                    for found in self.found[count:]
                )

    def _is_forgotten(self, loop: Repeat) -> bool:
        """Whether this host loop, between the kernels of a time step, only fills device arrays."""
        inside = list(flattened(loop.body))
        counters = {step.var for step in (loop, *inside) if isinstance(step, Repeat)}
        changes = [s for s in inside if isinstance(s, Use) and s.mode != "read"]
        filled = [(use.var, use.members) for use in changes if use.var not in counters]
        is_plain = loop.var and not any(isinstance(step, Invoke | Jump) for step in inside)
        is_repeated = len(self._loops) > len(self._sweep)
        return bool(is_plain and is_repeated and filled) and all(
            key in self.state.present and not isinstance(key[0].type, ir.Scalar) for key in filled
        )

    def _place_before(self, use: Use) -> Pos:
        """From its second trip on, what comes before a loop's condition is the end of its body."""
        loops = (loop for loop in self._repeated if loop.pos.line == use.pos.line < loop.last_line)
        return next((Pos(use.pos.file, loop.last_line) for loop in loops), use.pos)

    def _invoke(self, call: Invoke) -> None:
        lent, self._lent, state = self._lent, [], self.state
        name = call.name.lower()
        if _HARMLESS_API.match(name):
            return
        if call.internal:
            state.forget(lambda key: True)
        elif name.startswith("acc_"):
            self.forget_copies()
        state.forget(lambda key: bool(key[0].link_name))
        for var in [var for var in self.host.values if var.link_name or call.internal]:
            self.host.change(var, len(self._sweep))
        if self.others_act:
            state.pending = []
        if self.others_map:
            # The routine may have made them present, or absent, but not in a `data` region.
            everything = call.internal or (name.startswith("acc_") and not lent)
            for key, presence in list(state.present.items()):
                if everything or key[0] in lent or key[0].link_name:
                    kept = Presence(presence.span, presence.structured, 0, presence.mention, False)
                    self.doubt(key)
                    state.present |= {key: kept} if presence.structured else {}
            state.doubtful.update((var, ()) for var in lent)

    def _choose(self, arms: Sequence[Sequence[Step]]) -> None:
        before, ends = self.state, []
        self._choices.append(len(self._loops))
        for arm in arms:
            self.state = before.fork()
            self.follow(arm)
            ends.append(self.state)
        self._choices.pop()
        self.state = joined(ends or [before])

    def _repeat(self, loop: Repeat) -> None:
        inside = list(flattened(loop.body))
        written = {s.var for s in inside if isinstance(s, Use) and s.mode != "read"}
        written = {var for var in written if ir.is_integer(var.type)}
        sweep = not any(isinstance(step, At) for step in inside)
        leaves = any(isinstance(step, Jump) for step in inside)
        breaks: list[Copies] = []
        if sweep:
            self._sweep.append(loop)
        passes = []
        for trip in range(1 if sweep or len(self._loops) >= _DEEPEST else 2):
            if not sweep and len(self._loops) >= _DEEPEST:
                self.state.forget(lambda key: True, presence=True)
            for var in written | ({loop.var} if loop.var else set()):
                self.host.change(var, len(self._sweep))
            if sweep and loop.var and not leaves:
                self.host.count(loop.var, loop.first, loop.last, len(self._sweep))
            count = len(self.found)
            self._loops.append((breaks, []))
            outer, self._repeated = (
                self._repeated,
                [*self._repeated, loop] if trip else self._repeated,
            )
            self.follow(loop.body)
            self._repeated = outer
            self.state = joined([self.state, *self._loops.pop()[1]])
            passes.append(self.found[count:])
            del self.found[count:]
        # A choice may be there to single out the first iteration, or all but the first.
        both = set.intersection(*({(d.code, d.pos) for d in found} for found in passes))
        self.found += [
            warning
            for found in passes
            for warning in found
            if id(warning) not in self._chancy or (warning.code, warning.pos) in both
        ]
        self.state = joined([self.state, *breaks])
        if sweep:
            self._sweep.pop()
        for var in written | ({loop.var} if loop.var else set()):
            self.host.change(var, len(self._sweep))

    def _directive(self, step: At) -> None:
        site, directive = step.site, step.site.directive
        name = directive.name
        tests = [a for clause in directive.all("if", "self") for a in clause.arguments]
        if directive.all("self", "device_num") or any(
            not ir.constant_of(test.expr) for test in tests
        ):
            return self._uncertain(step)
        self.begin(directive)
        if name in COMPUTE:
            self.compute(site, self.facts[site])
        elif name == "update":
            self.update(directive)
        elif name in ("data", "declare", "enter data"):
            mentions = list(self.mentions(directive))
            for key, mention in mentions:
                self.enter(key, mention, dynamic=name == "enter data")
            self.follow(step.body)
            if name == "data" and self.state.reachable:
                self.begin(directive)
                for key, mention in mentions:
                    self.leave(key, mention, Pos(directive.pos.file, site.last_line))
        elif name == "exit data":
            for key, mention in self.mentions(directive):
                self.leave(key, mention, directive.pos, dynamic=True)
        elif name in ("set", "shutdown"):
            self.forget_copies(presence=True)
            self.others_map = True
        else:
            self.follow(step.body)

    def _uncertain(self, step: At) -> None:
        """A directive that may or may not take effect."""
        site = step.site
        keys = [key_of(o) for o in site.directive.every_operand]
        self.state.pending = []
        if site.directive.name in (*COMPUTE, "update"):
            variables = {c.var for c in site.captures} | {key[0] for key in keys if key}
            self.state.forget(lambda key: key[0] in variables or bool(key[0].link_name))
            return
        for _ in range(2):
            for key in filter(None, keys):
                self.doubt(key)
            self.follow(step.body)
            step = At(site)
