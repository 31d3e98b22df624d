"""The glue that stands for directives in C and C++ host code. `ir/program.py` gives the protocol.

The glue of a directive takes the place of its line, and what closes it follows the last token of
its statement, so every line of the user's keeps its number:

    { long long s[2]; s[0] = ...; s[1] = ...; if (!site(s)) {
    for (int i = 0; i < n; i++) a[i] = i; acc_rt_end(); } }
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from ... import ir
from ...ir.directives import COMPUTE, Argument, Operand
from ...ir.program import Capture, Global, Input, Site
from ...ir.slots import OperandSlots, SectionSlots, operand_slots, placed, slot_count
from .tokens import Tokens, text_at, tokenize

_CALL = re.compile(r"\w\(.*\)$")  # `v.data()` is a pointer that has no address
_LEAVE = "__attribute__((cleanup(acc_rt_leave), unused))"


@dataclass
class Glue:
    """Collects changes to preprocessed text. Offsets are into that text."""

    text: str
    language: ir.Language
    _edits: list[tuple[int, int, int, str]] = field(default_factory=list)
    _prototypes: list[str] = field(default_factory=list)
    _definitions: list[str] = field(default_factory=list)

    def replace(self, start: int, end: int, text: str = "") -> None:
        self._edits.append((start, 0, end, text))

    def site(
        self,
        site: Site,
        start: int,
        end: int,
        statement: Tokens = (),
        instances: Mapping[str, Site] | None = None,
    ) -> None:
        """Call the launcher in place of the directive from `start` to `end`.

        `statement` is what a construct governs. Only `host_data` needs more than its last token.
        In a template, `instances` has the site to call under each condition.
        """
        slots, name = f"{site.symbol}_s", site.directive.name
        sites = instances.values() if instances else [site]
        count = max(1, *(sum(map(slot_count, each.inputs())) for each in sites))
        fill, call = _filled(slots, site.inputs()), f"{site.symbol}({slots})"
        if instances:
            pairs = instances.items()
            fill = " ".join(f"if ({t}) {{ {_filled(slots, s.inputs())} }}" for t, s in pairs)
            arms = "".join(f"{test} ? {each.symbol}({slots}) : " for test, each in pairs)
            call = f"({arms}(__builtin_trap(), 0))"
        fill = f"long long {slots}[{count}] = {{0}}; {fill}"
        held = f"int {site.symbol}_open {_LEAVE} = {call};"
        if name in COMPUTE:
            opening, closing = f"{{ {fill} if (!{call}) {{", " acc_rt_end(); } }"
        elif name == "data":
            opening, closing = f"{{ {fill} {held} {{", " } }"
        elif name == "host_data":
            opening = f"{{ {fill} {call}; {self._device_names(site, slots, statement)} {{"
            closing = " } }"
        elif name == "declare":
            opening, closing = f"; {fill} {held}", ""
        else:
            opening, closing = f"{{ {fill} {call}; }}", ""
        if name == "wait" and site.directive.openmp:  # the host has tasks to wait for, too
            opening += f"\n# {site.directive.pos.line}\n{self.text[start:end]}"
        self._prototypes += [f"int {each.symbol}(const long long *);" for each in sites]
        self.replace(start, end, opening)
        if closing:
            # Constructs that end together are closed from the inside out.
            self._edits.append((statement[-1].end, -start, statement[-1].end, closing))

    def declare_globals(self, site: Site) -> None:
        self._definitions.append(self._provider(f"{site.symbol}_slots", site.inputs()))

    def provide(self, variable: Global) -> None:
        self._definitions.append(self._provider(variable.symbol, [variable.capture]))

    def result(self) -> str:
        parts, done = [], 0
        for start, _, end, text in sorted(self._edits):
            if start >= done:
                parts += [self.text[done:start], text]
                done = end
        text = "".join([*parts, self.text[done:]]).lstrip("\n")
        if self._prototypes:
            first_mark, _, rest = text.partition("\n")
            prelude = " ".join(
                [
                    *(self._linked(p) for p in ("void acc_rt_end(void);", *self._prototypes)),
                    "static __inline__ __attribute__((unused))",
                    "void acc_rt_leave(int *open) { (void)open; acc_rt_end(); }",
                ]
            )
            text = f"{first_mark}\n{prelude}\n{rest}"
        return "\n".join([text, *self._definitions, ""])

    def _linked(self, declaration: str) -> str:
        return f'extern "C" {declaration}' if self.language == "c++" else declaration

    def _provider(self, symbol: str, inputs: Iterable[Input]) -> str:
        head = self._linked(f"void {symbol}(long long *acc_slots)")
        return f"{head}; {head} {{ {_filled('acc_slots', inputs)} }}"

    def _device_names(self, site: Site, slots: str, statement: Tokens) -> str:
        """Declarations under which the operands of `use_device` stand for device memory."""
        aliases, shadows = [], []
        for item, at in placed(site.inputs()):
            if isinstance(item, Operand):
                alias, base = f"{site.symbol}_d{at}", item.base
                is_pointer = item.expr is not None and isinstance(item.expr.type, ir.Pointer)
                type = f"__typeof__({base})" if is_pointer else f"__typeof__(&({base}))"
                aliases.append(f"{type} {alias} __attribute__((unused)) = ({type}){slots}[{at}];")
                meaning = alias if is_pointer else f"(*{alias})"
                shadowed = base.isidentifier() and (is_pointer or bool(item.sections))
                if shadowed:
                    shadows.append(
                        f"__typeof__({meaning} + 0) {base} __attribute__((unused)) = {meaning};"
                    )
                if not (shadowed and is_pointer):
                    for first, last in _mentions(item, statement, as_whole=shadowed):
                        self.replace(statement[first].start, statement[last].end, meaning)
        return " ".join([*aliases, *dict.fromkeys(shadows)])


def _mentions(operand: Operand, tokens: Tokens, as_whole: bool) -> Iterator[tuple[int, int]]:
    """Where the tokens name the operand; with `as_whole`, only where an array does not decay."""
    words = [token.text for token in tokenize(operand.base, operand.pos)]
    for first in range(len(tokens)):
        after, before = first + len(words), text_at(tokens, first - 1)
        if [token.text for token in tokens[first:after]] != words or before in (".", "->"):
            continue
        whole = before in ("&", "sizeof") or (before, text_at(tokens, first - 2)) == ("(", "sizeof")
        if whole or not as_whole:
            yield first, after - 1


def _filled(slots: str, inputs: Iterable[Input]) -> str:
    values: list[str] = []
    for item in inputs:
        if isinstance(item, Argument):
            values.append(f"({item.text}) ? 1 : 0" if item.condition else item.text)
        elif isinstance(item, Operand):
            values += _operand_values(item, slots, len(values)).flat()
        else:
            values.append(_capture_slot(item))
    return " ".join(f"{slots}[{at}] = (long long)({value});" for at, value in enumerate(values))


def _capture_slot(capture: Capture) -> str:
    decays = capture.by_value or isinstance(capture.var.type, ir.Array)
    return capture.text if decays else f"&({capture.text})"


def length_text(array: str) -> str:
    """The host's expression for the length of an array."""
    return f"(sizeof({array}[0]) ? sizeof({array}) / sizeof({array}[0]) : 0)"


def _operand_values(operand: Operand, slots: str, at: int) -> OperandSlots:
    base = f"({operand.base})"
    type = operand.expr.type if operand.expr else None
    is_pointer = isinstance(type, ir.Pointer) and not _CALL.search(operand.base)
    pointer = f"&{base}" if is_pointer else "0"
    if not operand.sections:
        return OperandSlots(f"&{base}", pointer, f"sizeof{base}", ())
    bounds, names = [], operand_slots(slots + "[{}]", at, len(operand.sections))
    part, size, sizeless = base, "1", False
    for section, named in zip(operand.sections, names.sections, strict=True):
        type = ir.element_of(type) if isinstance(type, ir.Array | ir.Pointer) else None
        incomplete = isinstance(type, ir.Struct) and not type.size and section.end == "0"
        sizeless = type == ir.VOID or incomplete
        size = "1" if sizeless else f"sizeof({part}[0])"
        count = "1" if section.single else section.end or f"{length_text(part)} - {named.lower}"
        bounds.append(SectionSlots("0", section.lower or "0", count, size))
        part += "[0]"
    return OperandSlots(base if sizeless else f"&{base}[0]", pointer, size, bounds)
