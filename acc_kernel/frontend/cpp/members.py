"""The members of the host's objects, which a region takes as variables of their own.

A copy of an object on the device would still point to the host's memory. So where device code
reaches a member, a `std::vector`'s elements or a lambda's capture by a route that is known when the
region starts, the glue finds it there. It is then mapped, analysed and checked as a local variable
is, except that a number is read from the object's device copy, if it has one. The glue names it by
its offset, since it may be private, or have no name at all.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from ... import ir
from ...diagnostics import Pos
from ...ir.calls import exposed_places
from ...ir.program import Capture
from ..cfamily import operators as ops
from . import clang, types
from .clang import Cursor
from .context import File, Frame, Path


def path_of(place: ir.Expr, frame: Frame) -> Path | None:
    """Where the host has an object. A function that other files may call cannot know."""
    if frame.portable:
        return None
    if place in frame.aliases:
        return frame.aliases[place]
    captures = frame.file.captures
    match place:
        case ir.Ref(var) if var in captures and not captures[var].by_value:
            return Path(var, var.name, _address(captures[var]))
        case ir.Index(ir.Ref(ir.Var(type=ir.Pointer()) as var), (ir.Const(0),)) if var in captures:
            return Path(var, f"(*{var.name})", f"*(char **){_address(captures[var])}", sure=False)
        case ir.Index(ir.Expr(type=ir.Array()) as base, (ir.Const(int() as at),)):
            path, size = path_of(base, frame), ir.bytes_in(place.type)
            return path.part(f"{path.name}[{at}]", at * size) if path and size else None
        case ir.Index(base, (at,)) if frame.device and (number := _fixed(at, frame)):
            is_array = isinstance(base.type, ir.Array)
            path = path_of(
                base if is_array else ir.Index(base, (ir.integer(0),), type=place.type), frame
            )
            if path and (size := ir.bytes_in(place.type)):
                name = f"{path.name if is_array else path.name[2:-1]}[{number}]"
                return Path(path.root, name, f"({path.address} + {number} * {size}L)", sure=False)
        case ir.Member(ir.Expr(type=ir.Struct(union=False) as struct) as base, name):
            if path := path_of(base, frame):
                title = name if path.name == "this" else f"{path.name}.{name}"
                return path.part(title, ops.field_path(struct, name)[0].offset)
    return None


def _fixed(subscript: ir.Expr, frame: Frame) -> str | None:
    """The host's text for a subscript that has one value throughout the region."""
    match subscript:
        case ir.Const(int() as value) if value:
            return str(value)
        case ir.Cast(operand) if subscript.type in (ir.LONG, ir.ULONG):
            return _fixed(operand, frame) if ir.is_integer(operand.type) else None
        case ir.Binary("+" | "-" | "^" as op, left, right):
            first, second = _fixed(left, frame), _fixed(right, frame)
            return first and second and f"({first} {op} {second})"
        case ir.Ref(var) if not (var.link_name or frame.in_routine):
            for declaration, known in frame.file.variables.items():
                if known is var and isinstance(declaration, clang.cindex.Cursor):
                    is_fixed = frame.code is not None and clang.only_reads(frame.code, declaration)
                    return frame.file.captures[var].text if is_fixed else None
    return None


def _address(capture: Capture) -> str:
    is_array = isinstance(capture.var.type, ir.Array)
    return f"(char *)({capture.text})" if is_array else f"(char *)&({capture.text})"


def stored(path: Path, type: ir.Type, file: File, pos: Pos, constant: bool = False) -> ir.Ref:
    """The variable that stands for the value of this type at `path`."""
    key = path.root, path.address, type
    if key not in file.variables:
        var = ir.Var(path.name, type, pos, constant=constant)
        # The type may have no name that the glue can use, but a clause needs its size.
        bytes_there = f"*(char (*)[{ir.bytes_in(type) or 1}]){path.address}"
        text = path.address if isinstance(type, ir.Array) else bytes_there
        file.variables[key], file.captures[var] = var, Capture(var, text, owner=path.root)
    return ir.ref(file.variables[key], pos)


def referred(path: Path) -> Path:
    """The object that the reference at `path` names."""
    return Path(path.root, path.name, f"*(char **){path.address}", sure=path.sure)


def promoted(part: ir.Expr, field: Cursor, frame: Frame, pos: Pos) -> ir.Expr | None:
    """The variable for a member that is a number, a pointer or a reference."""
    file, path = frame.file, path_of(part, frame)
    if not (path and path.sure) or field in file.moving or field.is_bitfield():
        return None
    if types.is_reference(field.type):
        target = ir.element_of(part.type)
        is_data = isinstance(target, ir.Struct | ir.Array | ir.Scalar)
        constant = not isinstance(target, ir.Struct) and types.is_const(
            types.value_type(field.type)
        )
        return stored(referred(path), target, file, pos, constant) if is_data else None
    if not isinstance(part.type, ir.Pointer | ir.Scalar):
        return None
    value = stored(path, part.type, file, pos)
    file.fields[value.var] = field
    if isinstance(part, ir.Member) and isinstance(part.type, ir.Pointer):
        _note_span_length(value.var, part.base.type, path, file, pos)
    return value


def _note_span_length(first: ir.Var, owner: ir.Type, path: Path, file: File, pos: Pos) -> None:
    """A span's pointer is at `path`. Its length is in its type, or else in the word after it."""
    layout = file.layouts.get(owner)
    if layout is None or layout.name != "std::span":
        return
    fixed = re.search(r"(\d+)\w*>$", layout.type.canonical.spelling)
    is_fixed = layout.type.get_size() == ir.align_of(first.type)
    count = fixed[1] if fixed and is_fixed else f"((long *){path.address})[1]"
    note_length(first, path, path.name.rpartition(".")[0], count, file, pos)


def note_length(first: ir.Var, path: Path, name: str, count: str, file: File, pos: Pos) -> ir.Ref:
    """The container `name` at `path` has `count` elements, from `first` on. Gives their number."""
    size = file.host_length((path.root, path.address), f"{name}.size()", count, pos, path.root)
    file.captures[first] = replace(file.captures[first], length=size.var)
    return size


def moved_on_device(file: File) -> set[Cursor]:
    """The fields that device code may change. They stay in their objects."""
    unit, moved = file.unit, set()
    for body in (*(site.body for site in unit.sites if site.body), *unit.routines.values()):
        for place in exposed_places(body, unit.routines):
            while isinstance(place, ir.Member) and ir.is_complex(place.base.type):
                place = place.base
            if isinstance(place, ir.Ref) and place.var in file.fields:
                moved.add(file.fields[place.var])
            elif isinstance(place, ir.Member) and not _is_being_made(place):
                fields = file.layouts[place.base.type].fields
                moved.update(field for field, name in fields.items() if name == place.name)
        for node in ir.walk(body):
            if isinstance(node, ir.Assign) and not _is_being_made(node.target):
                moved.update(_fields_in(node.target.type, file))
            elif isinstance(node, ir.Intrinsic) or (
                isinstance(node, ir.Call) and node.name not in unit.routines
            ):
                moved.update(field for arg in node.args for field in _numbers_behind(arg, file))
    return moved


def _numbers_behind(argument: ir.Expr, file: File) -> Iterator[Cursor]:
    """What code that we cannot see may change: `memcpy`, or a routine of another file."""
    argument = ir.uncast(argument)
    type = argument.type.to if isinstance(argument.type, ir.Pointer) else argument.type
    return (field for field in _fields_in(type, file) if types.is_arithmetic(field.type))


def _is_being_made(place: ir.Expr) -> bool:
    """A temporary, or the object of a constructor."""
    while isinstance(place, ir.Member):
        place = place.base
    if not isinstance(place, ir.Ref):
        return False
    return place.var.synthetic or (place.var.name == "self" and not place.var.by_reference)


def _fields_in(type: ir.Type, file: File) -> Iterator[Cursor]:
    if isinstance(struct := ir.innermost(type), ir.Struct):
        yield from file.layouts[struct].fields
        for field in struct.fields:
            yield from _fields_in(field.type, file)
