"""Walk the host's statements, making a site and its glue for each directive."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from ... import ir
from ...diagnostics import Pos, refuse
from ...directives import grammar
from ...ir.directives import COMPUTE, Directive, Operand, Section
from ...ir.program import Capture, Site
from .. import openmp
from . import conformance, constructs, contiguous, glue, markers, stdpar, whole_arrays
from .context import Context
from .declarations import declare_unit
from .designators import describe, describer
from .hosttext import HostText
from .routines import Program
from .scopes import ScopingUnit, Symbol
from .statements import Body, jump_labels, keyword_of
from .syntax import Item, everything_in, text_of
from .terms import term_of

_DECLARATIVE = ("routine", "declare", "declare target")
_ENTERING = re.compile(
    r"^call\s+acc_(?:p|present_or_)?(?:copyin|create)(?:_async)?\s*\(\s*(\w+)", re.I
)
# The host's OpenMP for the same loop, which the construct replaces.
_THREADED = re.compile(r"parallel\s*(do|workshare)|simd", re.I)
_END_THREADED = re.compile(rf"end\s*({_THREADED.pattern})", re.I)
_ATTACHING = {
    "acc_attach": "enter data attach({})",
    "acc_detach": "exit data detach({})",
    "acc_detach_finalize": "exit data detach({}) finalize",
}


def new_site(cx: Context, directive: Directive, last_line: int) -> Site:
    """A site for a directive as it was parsed. The caller adds it to the unit."""
    program = cx.program
    program.site_count += 1
    if (unit := cx.scope.unit).is_pure:
        message = f"`{unit.name}` is pure, so the host cannot run `{directive.name}` in it."
        raise refuse(directive.pos, f"{message} Remove `pure`, or add `impure`.")

    def with_rank(operand: Operand) -> Operand:
        """Binding does not know the rank of what the device cannot use."""
        whole = operand.sections or (Section(),) * describe(cx, operand.base, operand.pos).rank
        return replace(operand, sections=whole)

    return Site(
        f"{program.request.symbol_prefix}site{program.site_count}",
        markers.bind(cx, directive).map_operands(with_rank),
        "" if unit.is_module else unit.name,
        last_line,
    )


def capture_of(cx: Context, var: ir.Var) -> Capture:
    for test, flag in cx.program.host_tests.items():
        if flag is var:
            return Capture(var, f"acc__merge(1, 0, {test})", by_value=True)
    text = cx.texts.get(var, var.name)
    if cx.scope.find(text) is not cx.program.symbols[var]:
        message = (
            f"An internal procedure uses the host's `{text}`, which is hidden here. Rename one."
        )
        raise cx.refuse(message, text)
    symbol = cx.program.symbols[var]
    outlives = symbol.scope.unit is not cx.scope.unit or symbol is cx.scope.unit.result
    outlives |= symbol.has("dummy", "target", "equivalence")
    return Capture(var, text, by_value=isinstance(var.type, ir.Pointer), outlives=outlives)


def _check_apart(cx: Context, captures: Sequence[Capture]) -> None:
    """Device code takes two names for two places."""
    symbols = [symbol for c in captures if (symbol := cx.program.symbols.get(c.var))]
    for symbol in symbols:
        if symbol.cray_pointer in symbols:
            message = f"A region cannot use both `{symbol.name}` and its Cray pointer."
            raise cx.refuse(f"{message} Declare the two in a `routine`.", symbol.name)
    joined = [symbol for symbol in symbols if symbol.has("equivalence")]
    # One that is joined to a member of a common block may reach into the others.
    in_common = any(
        s.has("equivalence") for j in joined for b in j.scope.commons.values() for s in b
    )
    joined += [s for s in symbols if in_common and s.common is not None and s not in joined]
    if len(joined) > 1:
        message = f"An `equivalence` may join `{joined[0].name}` and `{joined[1].name}`,"
        raise cx.refuse(f"{message} so a region can use only one of them.", joined[0].name)


@dataclass
class _Region:
    """A `data` construct or a procedure's `declare`, which must be ended however it is left."""

    ending: list[str]
    labels: set[int | None]
    depth: int  # how many constructs were open at its start


@dataclass
class Walker:
    program: Program
    host: HostText
    scope: ScopingUnit
    enclosing: tuple[Directive, ...] = ()
    regions: list[_Region] = field(default_factory=list)
    open: list[Item] = field(default_factory=list)
    # For the outline, by row: each site with its block and last row, and each construct's names.
    placed: dict[int, tuple[Site, Sequence[Item], int]] = field(default_factory=dict)
    scopes: dict[int, ScopingUnit] = field(default_factory=dict)
    declares: list[Site] = field(default_factory=list)

    def procedure(self, item: Item) -> None:
        """Walk the statements of a procedure, or of a `block`, which may have its own `declare`."""
        actions = item.body[self.scope.first_action :]
        declared = [d for d in self.scope.directives if d.name == "declare"]
        entered = [] if item.kind == "program" else list(self._entered(actions))
        if not (declared or entered) or not actions:
            self._sequence(actions)
            return
        region = _Region(
            [], {part.statement.label for part in everything_in(actions)}, len(self.open)
        )
        for directive in declared:
            site, lines = self._site(directive, item.last_line)
            self.host.before[actions[0].row] += lines
            self.declares.append(site)
            self.enclosing += (site.directive,)
            region.ending.append(glue.END)
        for symbol in self.scope.symbols.values():
            if (
                _follows_allocation(symbol)
                and symbol.has("allocatable")
                and not symbol.has("dummy", "save")
            ):
                at = item.source.statements[item.last_row].pos
                region.ending += self._made(f"exit data delete({symbol.name}) finalize", at)
        for name in dict.fromkeys(entered):
            region.ending += glue.expiring(describe(self._context(item.pos), name, item.pos))
        self.regions.append(region)
        self._sequence(actions)
        self.regions.pop()
        self.host.after[actions[-1].last_row] += region.ending

    def _entered(self, actions: Sequence[Item]) -> Iterator[str]:
        """The scope's variables on the stack that may outlive it on the device."""
        for part in everything_in(actions):
            text = part.statement.text
            names = _ENTERING.findall(text)
            if (
                part.sentinel
                and "enter" in text.lower()
                and (directive := self.program.markers.read(part))
            ):
                names = [operand.root for operand in directive.operands("copyin", "create")]
            for symbol in filter(None, (self.scope.symbols.get(name.lower()) for name in names)):
                if not (
                    symbol.is_deferred or symbol.is_procedure or symbol.has("dummy", "parameter")
                ):
                    yield symbol.name

    def _context(self, pos: Pos) -> Context:
        return Context(self.program, self.scope, pos=pos)

    def _site(self, directive: Directive, last_line: int) -> tuple[Site, list[str]]:
        cx = self._context(directive.pos)
        site = self._added(new_site(cx, directive, last_line))
        return site, [*constructs.mentions(cx), *glue.call(site, describer(cx))]

    def _added(self, site: Site) -> Site:
        site = replace(site, enclosing=self.enclosing)
        self.program.unit.sites.append(site)
        return site

    def _made(self, text: str, pos: Pos) -> list[str]:
        """The glue of a directive that a statement implies."""
        directive = grammar.parse(text, pos, "fortran", [])
        assert directive
        return self._site(directive, pos.line)[1]

    def _sequence(self, items: Sequence[Item]) -> None:
        index = 0
        while index < len(items):
            if directive := self.program.markers.read(items[index]):
                index = self._directive(directive, items, index)
            elif implied := stdpar.implied_directive(self.program, self.scope, items[index]):
                self._compute(implied, items[index : index + 1])
                index += 1
            else:
                self._statement(items[index])
                index += 1

    def _directive(self, directive: Directive, items: Sequence[Item], index: int) -> int:
        found, item, name = self.program.markers, items[index], directive.name
        after = index + 1
        if name in ("enter data", "exit data"):
            directive = whole_arrays.widen(self._context(item.pos), directive, ())
        if not (directive.openmp and name == "wait"):
            self.host.texts[item.row] = ""
        if name in COMPUTE:
            after = (found.after_loop if directive.combined else found.after_block)(
                items, index, directive
            )
            self._compute(directive, items[index:after])
            for beside, counterpart in (
                (items[index - 1 : index], _THREADED),
                (items[after:], _END_THREADED),
            ):
                if (
                    beside
                    and found.is_for_threads(beside[0])
                    and counterpart.match(beside[0].statement.text)
                ):
                    self.host.texts[beside[0].row] = ""
        elif name in ("data", "host_data"):
            after = found.after_block(items, index, directive)
            self.host.texts[items[after - 1].row] = ""
            (self._data if name == "data" else self._host_data)(directive, items[index:after])
        elif name in ("loop", "atomic", "cache"):  # on the host, as in a routine's host version
            if name == "loop":
                after = found.after_loop(items, index, directive)
                self._sequence([part for part in items[index:after] if part.node])
            self.program.orphans.append((self.scope.unit, directive))
        elif name.startswith("end") and name != "end atomic":
            raise refuse(directive.pos, f"This `{directive.text}` closes nothing.", code="syntax")
        elif name not in (*_DECLARATIVE, "end atomic"):
            site, lines = self._site(directive, item.last_line)
            self.host.before[item.row] += lines
            self.placed[item.row] = site, (), item.row
        return after

    def _compute(self, directive: Directive, items: Sequence[Item]) -> None:
        cx = self._context(directive.pos)
        first, last = items[0], items[-1]
        site = new_site(cx, whole_arrays.widen(cx, directive, items[1:]), last.last_line)
        if directive.combined:
            Body(cx, items if directive.implied else items[1:]).lower(site.directive)
        else:
            Body(cx, items[1:-1]).lower()
        cx.pos = directive.pos
        body = cx.block(cx.out)
        captures = tuple(capture_of(cx, var) for var in self.program.variables_of(body))
        _check_apart(cx, captures)
        site = replace(site, body=body, captures=captures, enclosing=self.enclosing)
        site = self._added(openmp.settle(site, self.program.unit.diagnostics))
        skip = next(self.host.labels)
        checks = conformance.checks(cx, items, body)
        self.host.before[first.row] += [
            *constructs.mentions(cx),
            *checks,
            *glue.call(site, describer(cx), skip),
        ]
        self.host.after[last.last_row] += [glue.END, f"{skip} continue"]
        self.placed[first.row] = site, (), last.last_row
        for row in range(first.row, last.last_row + 1):
            if first.source.statements[row].chunk.sentinel:
                self.host.texts[row] = ""

    def _data(self, directive: Directive, items: Sequence[Item]) -> None:
        directive = whole_arrays.widen(self._context(directive.pos), directive, items[1:])
        site, lines = self._site(directive, items[-1].last_line)
        self.host.before[items[0].row] += lines
        self.host.before[items[-1].row].append(glue.END)
        self.placed[items[0].row] = site, items[1:-1], items[-1].row
        labels = {part.statement.label for part in everything_in(items)}
        self.regions.append(_Region([glue.END], labels, len(self.open)))
        self.enclosing += (site.directive,)
        self._sequence(items[1:-1])
        self.enclosing = self.enclosing[:-1]
        self.regions.pop()

    def _host_data(self, directive: Directive, items: Sequence[Item]) -> None:
        cx = self._context(directive.pos)
        site = self._added(new_site(cx, directive, items[-1].last_line))
        inner, names = self.scope.inner("names"), []
        for number, operand in enumerate(site.directive.operands("use_device")):
            names.append(operand.root if "%" not in operand.base else f"acc__part_{number}")
            pattern = r"\s*".join(map(re.escape, re.findall(r"\w+|\S", operand.base)))
            inquiry = rf"\b(present|allocated|associated)\s*\(\s*{pattern}\s*(?=[,)])"
            for row in range(items[0].row + 1, items[-1].row):
                if not items[0].source.statements[row].chunk.sentinel:
                    self.host.substitute(row, inquiry, glue.device_inquiry(site, number))
                    if "%" in operand.base:
                        self.host.substitute(row, rf"(?<![\w%]){pattern}\b", names[-1])
            if "%" not in operand.base:
                constructs.alias(
                    cx, inner, operand.root, operand.root, operand.pos, contiguous=True
                )
        before, after = glue.host_data(site, describer(cx), names)
        implicit = constructs.implicit_variables(self.scope, items)
        self.host.before[items[0].row] += [*constructs.mentions(cx, implicit), *before]
        self.host.before[items[-1].row] += after
        self.placed[items[0].row] = site, items[1:-1], items[-1].row
        self._within(inner, items[0].row, items[1:-1])

    def _within(self, scope: ScopingUnit, row: int, items: Sequence[Item]) -> None:
        outer, self.scope = self.scope, scope
        self.scopes[row] = scope
        self._sequence(items)
        self.scope = outer

    def _statement(self, item: Item) -> None:
        self.open.append(item)
        if item.kind == "block_construct":
            outer = self.scope, self.enclosing
            self.scope = self.scopes[item.row] = declare_unit(self.scope.inner("block", item=item))
            constructs.read_declaratives(self.program, self.scope)
            self.procedure(item)
            self.scope, self.enclosing = outer
        else:
            for arm in item.arms:
                self._within(
                    constructs.scope_of(self._context(item.pos), item, arm), arm.row, arm.body
                )
        self.open.pop()
        if item.kind in ("allocate_statement", "deallocate_statement"):
            self._allocation(item)
        elif item.kind == "subroutine_call":
            self._attachment(item)
        elif self.regions and (keyword_of(item)[0] or jump_labels(item)):
            self._leaving(item)
        contiguous.pass_in_place(self._context(item.pos), self.host, item)

    def _allocation(self, item: Item) -> None:
        for node in item.tree.named_children:
            term = term_of(item.source, node)
            named = term.args[0] if term.kind == "apply" else term
            symbol = self.scope.named_by(named)
            if not symbol or not _follows_allocation(symbol):
                continue
            if item.kind == "allocate_statement":
                lines, text = self.host.after, f"enter data create({named.text})"
            else:
                lines, text = self.host.before, f"exit data delete({named.text}) finalize"
            lines[item.row] += self._made(text, item.pos)

    def _attachment(self, item: Item) -> None:
        """No procedure can learn where its argument's descriptor is, so these become directives."""
        found = re.fullmatch(r"call\s+(acc_\w+?)(_async)?\s*\(.+\)", item.statement.text, re.I)
        if not found or found[1].lower() not in _ATTACHING:
            return
        pointer, *queue = map(text_of, item.tree.named_children[-1].named_children)
        text = " async".join(
            [_ATTACHING[found[1].lower()].format(pointer), *(f"({q})" for q in queue)]
        )
        self.host.before[item.row] += self._made(text, item.pos)
        self.host.texts[item.row] = "continue"

    def _leaving(self, item: Item) -> None:
        keyword, name = keyword_of(item)
        labels = set(jump_labels(item))
        named = [
            depth
            for depth, construct in enumerate(self.open)
            if (construct.name == name if name else construct.kind == "do_loop")
        ]
        for region in reversed(self.regions):
            if labels - region.labels and labels & region.labels:
                message = (
                    "This branch may or may not leave a `data` construct. Use `if` and `go to`."
                )
                raise refuse(item.pos, message)
            exits = keyword in ("exit", "cycle") and named and named[-1] < region.depth
            if keyword == "return" or exits or labels - region.labels:
                self.host.before[item.row] += region.ending


def _follows_allocation(symbol: Symbol) -> bool:
    return symbol.has("declared create") and symbol.is_deferred
