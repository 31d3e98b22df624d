"""The Fortran that stands in for a directive: it fills the site's slots and calls its launcher.

Each piece of glue is a `block` that uses the runtime's module `acc_glue`. That has the inquiry
functions under names of its own, since the user may well have a variable called `size` or `loc`.
The user's statements stay outside these blocks, where gfortran would make an implicitly typed
variable the block's own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ... import ir
from ...diagnostics import Pos, refuse
from ...ir.clause_table import clauses_with
from ...ir.directives import Argument, Operand
from ...ir.program import Capture, Input, Site
from ...ir.slots import capture_slots, operand_slots, placed, slot_count

_SLOT = "acc__slots({})"
END = "block; use acc_glue; call acc__end(); end block"
# Under these, an assumed-size array stands for the data that it starts in.
_NEED_NO_SIZE = clauses_with("names target", "names pointer")


@dataclass(frozen=True)
class Designator:
    text: str
    rank: int = 0
    contiguous: bool = True
    assumed_size: bool = False
    guards: tuple[str, ...] = ()  # it exists if each holds, in this order
    holder: str | None = None  # the address of the descriptor or pointer to attach
    type: str = ""
    polymorphic: bool = False

    def inquire(self, which: str, dim: int) -> str:
        return f"acc__{which}({self.text}, {dim + 1}, 8)"

    def element(self, next_in: int | None = None) -> str:
        """The first element, or its neighbour in one dimension."""
        at = (self.inquire("lbound", d) + ("+1" if d == next_in else "") for d in range(self.rank))
        return f"{self.text}({', '.join(at)})"

    def element_bytes(self) -> str:
        """gfortran 12 crashes if it is asked about a whole `class` array."""
        asked = self.element() if self.rank and self.polymorphic else self.text
        return f"acc__storage_size({asked}, 8) / 8"

    def extent(self, dim: int) -> str:
        """-1 where it is not known."""
        return "-1" if self.assumed_size and dim == self.rank - 1 else self.inquire("size", dim)


Describe = Callable[[str], Designator]


def call(site: Site, describe: Describe, skip: int | None = None) -> list[str]:
    """A compute construct branches to the label `skip` if the device has run its block."""
    launch = f"{site.symbol}(acc__slots)"
    action = f"if ({launch} /= 0) go to {skip}" if skip else f"acc__status = {launch}"
    return [*_opening(site, describe), action, "end block"]


def _opening(site: Site, describe: Describe, declarations: Sequence[str] = ()) -> list[str]:
    inputs = list(site.inputs())
    return [
        "block",
        "use acc_glue",
        f"integer(8) :: acc__slots({sum(map(slot_count, inputs)) or 1}), acc__status",
        f'interface; integer(4) function {site.symbol}(slots) bind(c, name="{site.symbol}")',
        # Without `target`, gfortran assumes that no later call writes through these addresses.
        "integer(8), target :: slots(*); end function; end interface",
        *declarations,
        *_filled(inputs, describe, _sizeless(site)),
    ]


def _sizeless(site: Site) -> list[Operand]:
    return site.directive.operands(*_NEED_NO_SIZE)


def host_data(site: Site, describe: Describe, names: Sequence[str]) -> tuple[list[str], list[str]]:
    """What goes before and after the block, in which `names` are the operands on the device."""
    declarations: list[str] = []
    statements: list[str] = []
    pairs: list[str] = []
    wanted = iter(names)
    for item, first in placed(site.inputs(), 1):
        if isinstance(item, Operand):
            array, pointer = describe(item.base), _device_pointer(site, len(pairs))
            shape = f"({', '.join(':' * array.rank)})" if array.rank else ""
            contiguous = ", contiguous" if array.rank else ""
            declarations.append(f"{array.type}, pointer{contiguous} :: {pointer}{shape}")
            statements += _pointed(array, pointer, first)
            pairs.append(f"{next(wanted)} => {pointer}")
    before = [*_opening(site, describe, declarations), f"acc__status = {site.symbol}(acc__slots)"]
    if not pairs:
        return [*before, "end block"], []
    return [*before, *statements, f"associate ({', '.join(pairs)})"], ["end associate", "end block"]


def _device_pointer(site: Site, number: int) -> str:
    return f"acc__device_{site.directive.pos.line}_{number}"


def device_inquiry(site: Site, number: int) -> str:
    """Give what replaces `present(a`, `allocated(a` or `associated(a`.

    Fortran allows none of them on an associate name.
    """
    return f"acc__associated({_device_pointer(site, number)}"


def _pointed(array: Designator, pointer: str, slot: int) -> Iterator[str]:
    start = f"call acc__point(acc__address({_SLOT.format(slot)}), {pointer}"
    if not array.rank:
        yield f"{start})"
        return
    yield f"{start}, [{', '.join('0' * array.rank)}])"
    dims = range(array.rank)
    extents = ("2_8**31" if array.extent(d) == "-1" else array.extent(d) for d in dims)
    lowers = ", ".join(f"{array.inquire('lbound', d)}:" for d in dims)
    lines = [f"{start}, [{', '.join(extents)}])", f"{pointer}({lowers}) => {pointer}"]
    if not array.contiguous:
        message = (
            f"`{array.text}` is not contiguous, so `host_data` cannot give it a device address"
        )
        lines.insert(0, f"if (.not. acc__is_contiguous({array.text})) error stop '{message}'")
    yield from guarded(array.guards, lines)


def expiring(variable: Designator) -> list[str]:
    """Tell the runtime that a local variable ends, so that no other is mistaken for it."""
    name = variable.text
    size = f"acc__storage_size({name}, 8) / 8"
    if variable.rank:
        size += f" * acc__size({name}, kind=8)"
    return ["block", "use acc_glue", f"call acc__expire(acc__loc({name}), {size})", "end block"]


def cannot_allocate(name: str) -> str:
    return (
        f"a device cannot allocate `{name}`, so allocate it beforehand, with the shape that it is "
        "assigned"
    )


def conforming(array: Designator, extents: Sequence[str | None], pos: Pos) -> Iterator[str]:
    """Stop the program unless an allocatable has these extents; None stands for any."""
    stop = f"error stop 'line {pos.line}: {cannot_allocate(array.text)}'"
    yield from ("block", "use acc_glue", f"if (.not. {array.guards[-1]}) {stop}")
    for d, extent in enumerate(extents):
        if extent:
            yield f"if ({array.extent(d)} /= acc__merge(0_8, 0_8 + {extent}, {extent} < 0)) {stop}"
    yield "end block"


def slots_procedure(
    symbol: str, inputs: Sequence[Input], describe: Describe, uses: Sequence[str] = ()
) -> list[str]:
    """A procedure that a launcher calls to learn where global variables are."""
    return [
        f'subroutine {symbol}(acc__slots) bind(c, name="{symbol}")',
        "use acc_glue",
        *uses,
        f"integer(8) :: acc__slots({sum(map(slot_count, inputs)) or 1})",
        *_filled(inputs, describe, ()),
        "end subroutine",
    ]


def _filled(
    inputs: Sequence[Input], describe: Describe, sizeless: Sequence[Operand]
) -> Iterator[str]:
    for item, first in placed(inputs, 1):
        if isinstance(item, Argument):
            yield f"{_SLOT.format(first)} = {_argument(item)}"
        elif isinstance(item, Capture) and item.by_value and ir.is_integer(item.var.type):
            yield f"{_SLOT.format(first)} = {item.text}"
        else:
            array = describe(item.text if isinstance(item, Capture) else item.base)
            if array.guards or not array.contiguous:
                yield f"acc__slots({first}:{first + slot_count(item) - 1}) = 0"
            if isinstance(item, Capture):
                yield from guarded(array.guards, _capture(item, array, first))
            else:
                yield from _operand(item, array, first, item in sizeless)


def _argument(argument: Argument) -> str:
    if not argument.condition:
        return argument.text
    type = argument.expr and argument.expr.type
    is_number = isinstance(type, ir.Scalar) and type.kind == "int"
    return f"acc__merge(1, 0, ({argument.text}){' /= 0' if is_number else ''})"


def guarded(guards: Sequence[str], lines: Iterator[str] | Sequence[str]) -> list[str]:
    return [*(f"if ({guard}) then" for guard in guards), *lines, *["end if"] * len(guards)]


def _located(array: Designator, address: str, strides: Sequence[str]) -> Iterator[str]:
    """Fill the slots for the first element's address and for the strides."""
    step = array.element_bytes()
    if array.contiguous:
        yield f"{address} = acc__loc({array.text})"
    else:
        yield f"if (acc__size({array.text}, kind=8) > 0) then"
        yield f"{address} = acc__loc({array.element()})"
    for d, stride in enumerate(strides):
        yield f"{stride} = {step}"
        if not array.contiguous:
            apart = f"acc__loc({array.element(d)}) - {address}"
            yield f"if ({array.extent(d)} > 1) {stride} = {apart}"
        step = f"{stride} * {array.extent(d)}"
    if not array.contiguous:
        yield "end if"


def _capture(capture: Capture, array: Designator, first: int) -> Iterator[str]:
    slots = capture_slots(_SLOT, first, array.rank if isinstance(capture.var.type, ir.View) else 0)
    for d, dimension in enumerate(slots.dimensions):
        yield f"{dimension.lower} = {array.inquire('lbound', d)}"
        yield f"{dimension.extent} = {array.extent(d)}"
    yield from _located(array, slots.address, [each.stride for each in slots.dimensions])


def _operand(operand: Operand, array: Designator, first: int, sizeless: bool) -> Iterator[str]:
    if len(operand.sections) != array.rank:
        message = (
            f"`{operand.base}` has rank {array.rank}, which `{operand.text}` does not give it."
        )
        raise refuse(operand.pos, message, operand.root, "syntax")
    slots = operand_slots(_SLOT, first, array.rank)
    lines = [f"{slots.element_size} = {array.element_bytes()}"]
    for d, section in enumerate(operand.sections):
        whole, lower, count, _ = slots.sections[d]
        length = f"({section.end}) - {lower} + 1"
        if section.single:
            length = "1"
        elif section.end is None and array.extent(d) != "-1":
            length = f"{array.extent(d)} - ({lower} - {whole})"
        elif section.end is None and sizeless:
            length = "0"
        elif section.end is None:
            message = (
                f"The size of `{operand.base}` is assumed, so it is not known here. Give the "
                "last upper bound in the clause."
            )
            raise refuse(operand.pos, message, operand.root, "unknown-size")
        lines += [f"{whole} = {array.inquire('lbound', d)}", f"{lower} = {section.lower or whole}"]
        lines.append(f"{count} = {length}")
        if section.end is not None:  # `a(1:0)` and `a(5:2)` are both empty
            lines.append(f"if ({count} < 0) {count} = 0")
    lines += _located(array, slots.address, [each.stride for each in slots.sections])
    if array.holder:
        inner = [f"{slots.pointer} = {array.holder}", *guarded(array.guards[-1:], lines)]
        yield from guarded(array.guards[:-1], inner)
    else:
        yield f"{slots.pointer} = 0"
        yield from guarded(array.guards, lines)
