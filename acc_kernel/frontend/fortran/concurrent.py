"""The host's text of `do concurrent`, whose types and locality specifiers gfortran 14 lacks.

The host runs the loop in sequence, so only its own variables matter. Each is declared in a `block`:

    do concurrent (i = 1:n) local_init(t)      do concurrent (i = 1:n)
                                               associate (acc__outer0 => t)
                                               block
                                               real :: t
                                               t = acc__outer0

Of several indices, gfortran reads the inner bounds again in each outer iteration, though the body
may have changed them. So an `associate` around the loop holds their values.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from tree_sitter import Node

from ...diagnostics import refuse
from ...source.brackets import group_end, with_depths
from .constructs import implicit_variables
from .declarations import declare_unit
from .hosttext import HostText
from .locality import declared_local
from .reader import without_strings
from .scopes import ScopingUnit, Symbol, spec_of
from .statements import associations
from .syntax import Item, child, children, text_of

_HEAD = re.compile(r"(\w+\s*:\s*)?do[\s\d,]*concurrent\s*\(", re.I)
_INTRINSIC_TYPES = {"double": "real", "doublecomplex": "complex"}


def rewrite_loops(scope: ScopingUnit, items: Sequence[Item], host: HostText) -> None:
    """Of all the loops among these statements. Glue that stands around one stays outside."""
    for item in items:
        inner = scope
        if item.kind == "block_construct":
            inner = declare_unit(scope.inner("block", item=item))
        elif item.kind == "associate_statement":
            inner = scope.inner("names")
            for name, _ in associations(item):
                inner.declare(name, item.pos).attributes.add("associated")
        for arm in item.arms:
            rewrite_loops(inner, arm.body, host)
        head = child(item.tree, "do_statement") if item.kind == "do_loop" else None
        if head and (concurrent := child(head, "concurrent_statement")):
            _rewrite_loop(scope, item, concurrent, host)


def _rewrite_loop(scope: ScopingUnit, loop: Item, concurrent: Node, host: HostText) -> None:
    header = concurrent.named_children[0]
    index_type, own = header.child_by_field_name("type"), _OwnVariables(scope)
    for name, initialised in declared_local(concurrent):
        own.add(scope.variable(name, loop.pos), initialised, loop)
    indices = [text_of(each.named_children[0]) for each in children(header, "concurrent_control")]
    if not index_type and len(concurrent.named_children) == 1 and len(indices) == 1:
        return
    text = host.text(loop.row)
    head = _HEAD.match(text)
    assert head
    controls = text[head.end() : group_end(without_strings(text), head.end() - 1)]
    controls = controls.split("::", 1)[1] if index_type else controls
    if len(indices) > 1:
        controls, held = _with_bounds_held(controls, f"acc__bound{loop.row}_")
        host.before[loop.row].append(f"associate ({', '.join(held)})")
        host.after[loop.last_row].insert(0, "end associate")
    host.texts[loop.row] = head[0] + controls
    if index_type or own.declarations:
        # gfortran would take one that is first named in a `block` to belong to it.
        implicit = filter(scope.implicit_type, implicit_variables(scope, loop.body))
        host.before[loop.row] += [f"if (.false.) {name} = {name}" for name in implicit]
    if index_type:
        host.before[loop.row] += ["block", f"{text_of(index_type)} :: {', '.join(indices)}"]
        host.after[loop.last_row].insert(0, "end block")
    if own.declarations:
        host.after[loop.row][:0] = own.opening()
        host.before[loop.last_row] += own.closing()


def _with_bounds_held(controls: str, prefix: str) -> tuple[str, list[str]]:
    """`i = 1:n, j = 1:m)` with a name for each bound and step, and the names' associations."""
    signs = with_depths(re.finditer(r"[][(),:=]", without_strings(controls)))
    marks = [sign for sign, depth in signs if depth < 0 or (depth == 0 and sign[0] in ",:=")]
    held: list[str] = []
    for before, after in reversed(list(pairwise(marks))):
        if ":" in (before[0], after[0]):
            name = f"{prefix}{len(held)}"
            held.append(f"{name} => ({controls[before.end() : after.start()]})")
            controls = controls[: before.end()] + name + controls[after.start() :]
    return controls, held


@dataclass
class _OwnVariables:
    """The statements that give an iteration its variables. Each hides the outer one of its name.

    What is needed of that one is asked of another name for it: an associate name, or for a pointer
    a second pointer.
    """

    scope: ScopingUnit
    pointers: list[str] = field(default_factory=list)
    pointings: list[str] = field(default_factory=list)
    associations: list[str] = field(default_factory=list)
    declarations: list[str] = field(default_factory=list)
    initialisations: list[str] = field(default_factory=list)

    def add(self, symbol: Symbol, initialised: bool, loop: Item) -> None:
        name, outer = symbol.name, f"acc__outer{len(self.declarations)}"
        if symbol.has("associated", "allocatable"):
            message = f"`{name}` is an associate name or allocatable, so it cannot be `local`."
            raise refuse(loop.pos, message, name)
        type = self._type(symbol, outer)
        if symbol.has("pointer"):
            shape = f"({', '.join(':' for _ in symbol.dims)})" if symbol.dims else ""
            self.pointers.append(f"{self._type(symbol, name)}, pointer :: {outer}{shape}")
            self.declarations.append(f"{type}, pointer :: {name}{shape}")
            if initialised:
                self.pointings.append(f"{outer} => {name}")
                self.initialisations.append(f"{name} => {outer}")
            return
        ranks = range(1, len(symbol.dims) + 1)
        bounds = ", ".join(f"lbound({outer}, {rank}):ubound({outer}, {rank})" for rank in ranks)
        attributes = ", target" if symbol.has("target") else ""
        self.declarations.append(f"{type}{attributes} :: {name}{f'({bounds})' if bounds else ''}")
        if initialised:
            self.initialisations.append(f"{name} = {outer}")
        if initialised or outer in self.declarations[-1]:
            self.associations.append(f"{outer} => {name}")

    def _type(self, symbol: Symbol, like: str) -> str:
        """The constant that gives a module's variable its kind may not be known here."""
        spec = spec_of(symbol)
        if spec.base == "character":
            return f"character(len({like}))"
        if spec.name or symbol.scope in self.scope.outward():
            return spec.text
        return f"{_INTRINSIC_TYPES.get(spec.base, spec.base)}(kind({like}))"

    def opening(self) -> Iterator[str]:
        yield from ("block", *self.pointers, *self.pointings)
        if self.associations:
            yield f"associate ({', '.join(self.associations)})"
        yield from ("block", *self.declarations, *self.initialisations)

    def closing(self) -> list[str]:
        return ["end block", *(["end associate"] if self.associations else []), "end block"]
