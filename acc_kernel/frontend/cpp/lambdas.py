"""Lambdas: their closures, whether device code or the host has made them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import operators as ops
from ..cfamily.statements import zero_of
from . import clang, members, objects, types, variables
from .clang import Cursor, K, Type
from .context import Frame, Path


class Captured(NamedTuple):
    field: Cursor
    name: str  # "this" for the object or its address
    variable: Cursor | None  # None for `this`, and for what the body never uses


def is_closure(type: Type) -> bool:
    return bool(type.canonical.get_declaration().spelling.startswith("(lambda"))


def is_lambda(function: Cursor) -> bool:
    return function.kind == K.CXX_METHOD and is_closure(function.semantic_parent.type)


def enclosing(function: Cursor) -> list[Cursor]:
    """A function and, while it is a lambda, the one that it is written in."""
    outer = function.semantic_parent.semantic_parent if is_lambda(function) else None
    return [function, *(enclosing(outer) if outer is not None else ())]


def body_of(closure: Cursor) -> Cursor:
    return clang.body_of(next(c for c in closure.children if c.spelling == "operator()"))


def captures(closure: Type, body: Cursor, frame: Frame) -> Iterator[Captured]:
    """A field has no name, but stands where its variable is listed or is first used."""
    start, end = clang.span(body)
    outer: dict[str, Cursor] = {}
    named: dict[int, Cursor] = {}
    for node in body.walk_preorder():
        if node.kind in (K.DECL_REF_EXPR, K.VARIABLE_REF) and node.referenced is not None:
            variable = node.referenced
            if variable.kind in (K.VAR_DECL, K.PARM_DECL):
                if not start <= variable.location.offset < end:
                    outer.setdefault(variable.spelling, variable)
                    named[node.location.offset] = variable
    for field in closure.get_fields():
        if not field.is_users:
            raise refuse(frame.at, "Device code cannot use a lambda of the library's.")
        at = field.location.offset
        word = re.match(r"[&*\s]*(\w*)", frame.file.copy.text(at, at + 400))
        assert word
        if (at >= start and at not in named) or word[1] == "this":
            yield Captured(field, "this", None)
        else:
            yield Captured(field, word[1], outer.get(word[1]))


def closure(expression: Cursor, frame: Frame) -> ir.Expr:
    pos, file = frame.pos(expression), frame.file
    *heads, body = expression.get_children()
    listed = {head.spelling: head.referenced for head in heads if head.kind == K.VARIABLE_REF}
    type, values = types.lower(file, expression.type, pos), []
    for field, name, variable in captures(expression.type.canonical, body, frame):
        refers, declared = types.is_reference(field.type), listed.get(name)
        if name == "this" and frame.this:
            value, refers = frame.this, field.type.kind != clang.T.RECORD
        elif declared is not None and declared.location.offset >= expression.extent.start.offset:
            given = clang.initializer(declared)  # `[n = size()]`
            values.append(objects.for_field(field, given, frame))
            file.captured_from[field] = None
            continue
        elif declared is not None or variable is not None:
            value = variables.of(variable if declared is None else declared, frame, pos)
        else:
            raise frame.refuse(expression, f"a lambda that captures `{name}`")
        if not refers and (isinstance(value.type, ir.Array) or types.needs_destructor(field.type)):
            raise frame.refuse(expression, f"a lambda that copies `{name}`", "Use `[&]`.")
        if isinstance(value, ir.Ref) and value.var in file.captures and not frame.portable:
            if frame.device and (refers or clang.only_reads(frame.code, variable)):
                file.captured_from[field] = value  # analysis then sees the variable itself
                values.append(zero_of(types.lower(file, field.type, pos), pos))
                continue
        file.captured_from[field] = members.path_of(value, frame)
        if refers and variable is not None and any(_counts(loop, variable) for loop in frame.loops):
            held = frame.temporary(name, value.type, pos)  # so that the loop stays countable
            values.append(ops.sequence([ops.assign(held, value, pos), ops.address_of(held, pos)]))
        else:
            values.append(
                variables.address(value, frame, pos)
                if refers
                else objects.copy_of(value, field.type, frame, pos)
            )
    return ir.Aggregate(tuple(values), type=type, pos=pos)


def _counts(loop: Cursor, variable: Cursor) -> bool:
    """Whether a `for` steps this variable in its head, and only reads it in its body."""
    *head, body = loop.get_children()
    steps = bool(head) and not clang.only_reads(head[-1], variable)
    return steps and clang.only_reads(body, variable)


def unpack(function: Cursor, frame: Frame, pos: Pos) -> None:
    """Give meanings to the captured names in a lambda's body. `frame.this` is its closure."""
    whole, frame.this, file = frame.this, None, frame.file
    assert whole and isinstance(whole.type, ir.Struct)
    type, home = function.semantic_parent.type, members.path_of(whole, frame)
    for field, name, variable in captures(type, clang.body_of(function), frame):
        refers = types.is_reference(field.type) or (
            name == "this" and field.type.kind != clang.T.RECORD
        )
        origin = file.captured_from.get(field)
        if isinstance(origin, ir.Ref):
            if frame.portable:
                raise refuse(
                    frame.at, "Device code cannot pass this lambda to a recursive function."
                )
            value: ir.Expr = origin
        elif home:
            file.closures.add(type.get_declaration())
            value = _from_host(
                field, home.part(name, field.get_field_offsetof() // 8), refers, frame
            )
            if refers and variable is not None:
                file.by_reference[value.var] = variable
        elif field in file.captured_from or frame.portable:
            value = ops.member(whole, file.layouts[whole.type].fields[field], pos)
            value = ops.dereference(value, pos) if refers else value
            if isinstance(value.type, ir.Struct) and origin:
                frame.aliases[value] = origin
        else:
            raise refuse(
                frame.at,
                "Device code can call a lambda of the host's only through a variable or a member.",
            )
        if name == "this":
            frame.this = value
        elif variable is not None:
            frame.bound[variable] = value


def _from_host(field: Cursor, path: Path, refers: bool, frame: Frame) -> ir.Ref:
    file, pos = frame.file, frame.pos(field)
    held = field.type.canonical.get_pointee() if refers else field.type
    type = types.lower(file, held, pos)
    path = members.referred(path) if refers else path
    return members.stored(path, type, file, pos, constant=types.is_const(held))
