"""The launcher's part of `--verify`, which acc_verify.h describes."""

from __future__ import annotations

from collections.abc import Iterator

from ... import ir
from ...ir.program import Capture
from ...ir.trips import trips_of
from ...schedule.linking import identity
from ...schedule.regions import Region
from ..expressions import quoted
from ..instrument.tables import initializer
from .compute import ComputeLauncher

_MOST_NUMBERS = 256  # in one element


def before_kernels(launcher: ComputeLauncher) -> list[str]:
    region = launcher.region
    if why := _obstacle(region):
        message = quoted(f"This region was not verified: {why}.")
        return [f'acc_rt_say(&place, "unchecked", "note", 0, {message});']
    rows = dict.fromkeys(
        row for name, type in _compared(region) for row in _rows(region, name, type)
    )
    follows = not all(access.is_direct for access in region.facts.run.accesses)
    return [
        f"static const acc_number numbers[] = {initializer(*rows, '{0}')};",
        f"acc_rt_verify(region, numbers, {int(follows)}, {_iterations(launcher)});",
    ]


def _iterations(launcher: ComputeLauncher) -> str:
    """Of all the region's loops, as far as the host can tell."""
    products = {"1.0": None}
    for scope in launcher.region.facts.run.loops.values():
        loops = (outer.statement for outer in scope.nest())
        trips = (launcher.known(trips_of(s), True) for s in loops if isinstance(s, ir.Loop))
        products[" * ".join(["1.0", *filter(None, trips)])] = None
    return " + ".join(products)


def after_kernels(launcher: ComputeLauncher) -> list[str]:
    """The host's run changes private variables in place, so they are put back afterwards."""
    region, lines = launcher.region, []
    if _obstacle(region):
        return []
    changed = set(map(identity, region.schedules.linked.effects(region.body).writes))
    for key, variable in region.variables.items():
        source, type = variable.source, variable.var.type
        if key in changed and isinstance(source, Capture) and not source.by_value:
            if not isinstance(type, ir.View) and (size := launcher.known(ir.size_of(type), True)):
                slots = launcher.host.slots[key]
                lines.append(f"acc_rt_verify_keep(region, (void *){slots}[0], {size});")
    return [*lines, "if (acc_rt_verify_on_host(region)) return 0;"]


def _obstacle(region: Region) -> str | None:
    """Why the host's run would rightly give other results, or could not be undone."""
    schedules, directive = region.schedules, region.site.directive
    code = [region.body, *schedules.linked.reached(region.body)]
    called = {call.name for each in code for call in ir.find(each, ir.Intrinsic)}
    if called & {"printf", "malloc", "free"}:
        return "it prints or allocates, which the host must not do again"
    calls = (call.name for each in code for call in ir.find(each, ir.Call))
    if "on_device" in called or any(schedules.linked.routines[n].link_name != n for n in calls):
        return "it may run other code on the device than on the host"
    if any(atomic.capture for each in code for atomic in ir.find(each, ir.Atomic)):
        return "what `atomic capture` gives depends on the order of the iterations"
    if directive.get("num_gangs") and directive.get("reduction") and not directive.combined:
        return "its reduction may depend on the number of gangs"
    if any(variable.clause == "deviceptr" for variable in region.variables.values()):
        return "it uses device addresses, which the host cannot"
    if any(isinstance(var.type, ir.Pointer) for var in region.results.by_kernels):
        return "it changes one of the host's pointers"
    copies = [copy for kernel in region.kernels for copy in kernel.copies]
    copies += [copy for nest in schedules.nests.values() for copy in nest.copies]
    for copy in (c for c in copies if not c.op and identity(c.var) in region.variables):
        if copy.is_array and isinstance(copy.target.type, ir.Pointer | ir.View):
            return f"the host has no private copy of `{copy.var.name}`"
    return None


def _compared(region: Region) -> Iterator[tuple[str, ir.Type]]:
    """Each variable and pointer member, with the type of its elements."""
    loops = ir.find(region.body, ir.Loop)
    nests = filter(None, map(region.schedules.nests.get, loops))
    copies = [copy for kernel in region.kernels for copy in kernel.copies]
    copies += [copy for nest in nests for copy in nest.copies]
    private = {copy.var for copy in copies if not copy.op} | {loop.var for loop in loops}
    todo = [(v.var.name, v.var.type) for v in region.variables.values() if v.var not in private]
    seen: set[ir.Struct] = set()
    while todo:
        name, type = todo.pop(0)
        while isinstance(type, ir.Array | ir.Pointer | ir.View):
            type = ir.element_of(type)
        yield name, type
        if isinstance(type, ir.Struct) and type not in seen:
            seen.add(type)
            todo += [(f.name, f.type) for f in type.fields if not isinstance(f.type, ir.Scalar)]


def _rows(region: Region, name: str, type: ir.Type) -> Iterator[str]:
    dot = "%" if region.language == "fortran" else "."
    stride = ir.bytes_in(type)
    for _, (offset, part, member) in zip(range(_MOST_NUMBERS), _numbers(type, dot), strict=False):
        kind = {"float": "'f'", "int": "'i'"}.get(part.kind, "'u'")
        if stride and (part.size <= 8 or part.kind == "float"):
            yield initializer(quoted(name), stride, offset, part.size, kind, quoted(member))


def _numbers(type: ir.Type, dot: str) -> Iterator[tuple[int, ir.Scalar, str]]:
    if isinstance(type, ir.Scalar) and type.kind == "complex":
        half = ir.Scalar("float", type.size // 2)
        yield from ((0, half, f"{dot}re"), (half.size, half, f"{dot}im"))
    elif isinstance(type, ir.Scalar):
        yield 0, type, ""
    elif isinstance(type, ir.Struct) and not type.union:
        for field in (field for field in type.fields if not field.bits):
            for offset, part, member in _numbers(field.type, dot):
                yield field.offset + offset, part, f"{dot}{field.name}{member}"
    elif isinstance(type, ir.Array) and (each := ir.bytes_in(type.element)):
        for at in range(min(ir.constant_of(ir.length_of(type)) or 0, _MOST_NUMBERS)):
            subscript = f"({at + 1})" if dot == "%" else f"[{at}]"
            for offset, part, member in _numbers(type.element, dot):
                yield at * each + offset, part, subscript + member
