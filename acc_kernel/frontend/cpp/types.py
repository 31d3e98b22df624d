"""From clang's types to the IR's, with clang's layout, which is the host's ABI."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ..cfamily.literals import array_of
from . import clang
from .clang import REFERENCES, Cursor, K, T, Type
from .context import File, Layout

_SIGNED = (T.CHAR_S, T.SCHAR, T.SHORT, T.INT, T.LONG, T.LONGLONG)
_UNSIGNED = (T.CHAR_U, T.UCHAR, T.CHAR16, T.CHAR32, T.USHORT, T.UINT, T.ULONG, T.ULONGLONG)
_REAL = (T.FLOAT, T.DOUBLE, T.LONGDOUBLE)
_ARITHMETIC = (*_SIGNED, *_REAL, *_UNSIGNED, T.WCHAR, T.BOOL, T.ENUM)
ARRAYS = (T.CONSTANTARRAY, T.INCOMPLETEARRAY, T.VARIABLEARRAY)
_CODE = (T.FUNCTIONPROTO, T.FUNCTIONNOPROTO)
# The extent of a variable-length array, given how many subscripts lead to it.
Extents = Callable[[int], ir.Expr]


def value_type(type: Type) -> Type:
    type = type.canonical
    return type.get_pointee() if type.kind in REFERENCES else type


def is_reference(type: Type) -> bool:
    return type.canonical.kind in REFERENCES


def is_arithmetic(type: Type) -> bool:
    return type.canonical.kind in _ARITHMETIC


def innermost(type: Type) -> Type:
    type = type.canonical
    while type.kind in ARRAYS:
        type = type.get_array_element_type().canonical
    return type


def is_local(type: Type) -> bool:
    """Whether its name, or one in its arguments, means something only inside a function."""
    type = innermost(value_type(type))
    if type.kind == T.POINTER:
        return is_local(type.get_pointee())
    scope = type.get_declaration()
    while scope is not None and scope.kind in (*clang.RECORDS, K.ENUM_DECL):
        scope = scope.semantic_parent
    arguments = map(type.get_template_argument_type, range(type.get_num_template_arguments()))
    return (scope is not None and scope.kind in clang.FUNCTIONS) or any(
        is_local(argument) for argument in arguments if argument.kind != T.INVALID
    )


def is_const(type: Type) -> bool:
    """Whether no part of such an object can change."""
    element = innermost(type)
    if element.kind == T.RECORD and any(f.is_mutable_field() for f in element.get_fields()):
        return False
    return bool(type.canonical.is_const_qualified() or element.is_const_qualified())


def lower(
    file: File, type: Type, pos: Pos, extents: Extents | None = None, depth: int = 0
) -> ir.Type:
    """A reference is lowered as the pointer that stores it."""
    type = type.canonical
    kind = type.kind
    if kind == T.WCHAR:
        return ir.Scalar("int" if ir.IS_X86 else "uint", type.get_size())
    if kind in _SIGNED or kind in _UNSIGNED:
        return ir.Scalar("int" if kind in _SIGNED else "uint", type.get_size())
    if kind in _REAL:
        return ir.Scalar("float", type.get_size())
    if kind == T.COMPLEX and type.element_type.kind in _REAL:
        return ir.Scalar("complex", type.get_size())
    if kind in (T.VOID, T.BOOL, T.NULLPTR):
        return {T.VOID: ir.VOID, T.BOOL: ir.BOOL}.get(kind, ir.Pointer(ir.VOID))
    if kind == T.ENUM:
        return lower(file, type.get_declaration().enum_type, pos)
    if kind == T.POINTER or kind in REFERENCES:
        to = type.get_pointee()
        target = ir.VOID if to.kind in _CODE else lower(file, to, pos, extents, depth + 1)
        return ir.Pointer(target, type.is_restrict_qualified())
    if kind in ARRAYS and (kind != T.VARIABLEARRAY or extents):
        extent: ir.Expr | None = None
        if kind == T.CONSTANTARRAY:
            extent = ir.integer(type.get_array_size())
        elif kind == T.VARIABLEARRAY and extents:
            extent = extents(depth)
        return array_of(lower(file, type.get_array_element_type(), pos, extents, depth + 1), extent)
    if kind == T.RECORD:
        return _record(file, type, pos)
    raise refuse(pos, f"Device code cannot use the type `{type.spelling}`.")


def _record(file: File, type: Type, pos: Pos) -> ir.Type:
    declaration = type.get_declaration()
    if declaration.canonical in file.structs:
        return file.structs[declaration.canonical]
    name = clang.qualified_name(declaration)
    if name == "std::complex" and type.get_template_argument_type(0).kind in _REAL:
        return ir.Scalar("complex", 2 * type.get_template_argument_type(0).get_size())
    if name == "__gnu_cxx::__normal_iterator":
        return lower(file, type.get_template_argument_type(0), pos)
    spelling = re.sub(r"\((lambda|unnamed|anonymous).*?\)", r"\1", declaration.type.spelling)
    title = "_".join(re.findall(r"\w+", spelling))
    while any(struct.name == title for struct in file.structs.values()):
        title += "_"
    struct = ir.Struct(title, union=declaration.kind == K.UNION_DECL)
    layout = Layout(type, name)
    file.structs[declaration.canonical], file.layouts[struct] = struct, layout
    if type.get_size() > 0:
        struct.size, struct.align = type.get_size(), type.get_align()
        fields = _fields(file, type, layout, 0, pos)
        struct.fields = tuple(sorted(fields, key=lambda field: field.offset))
    return struct


def _fields(file: File, type: Type, layout: Layout, start: int, pos: Pos) -> Iterator[ir.Field]:
    """A class's own come first, so that a base's field that one of them hides is renamed."""
    for member in type.get_fields():
        with suppress(BuildError):
            lowered = lower(file, member.type, pos)
            name = member.spelling
            if not name.isidentifier():
                name = f"anonymous_{len(layout.fields)}"
            while name in layout.fields.values():
                name += "_"
            if member in layout.fields:
                layout.repeated |= {member, lower(file, type, pos)}
            layout.fields[member] = name
            at = 8 * start + member.get_field_offsetof()
            if not member.is_bitfield():
                yield ir.Field(name, lowered, at // 8)
            elif member.spelling:
                offset = at // 8 // ir.align_of(lowered) * ir.align_of(lowered)
                yield ir.Field(
                    name, lowered, offset, (at - 8 * offset, member.get_bitfield_width())
                )
    for base in type.get_bases():
        inherited = base.type.canonical
        if not base.is_virtual_base():
            offset = start + base.get_base_offsetof(type.get_declaration()) // 8
            layout.bases.setdefault(lower(file, inherited, pos), offset)
            yield from _fields(file, inherited, layout, offset, pos)


def parts(type: Type) -> list[Type]:
    """The classes among a class's bases and members."""
    types = (innermost(part.type) for part in (*type.get_bases(), *type.get_fields()))
    return [part for part in types if part.kind == T.RECORD]


def is_written(method: Cursor) -> bool:
    """Whether a special member function is somebody's own, and not the compiler's."""
    definition = method.get_definition() or method
    return not definition.is_default_method() and not definition.is_deleted_method()


def needs_destructor(type: Type) -> bool:
    type = innermost(type)
    if type.kind != T.RECORD:
        return False
    for method in type.get_methods():
        if method.kind == K.DESTRUCTOR and is_written(method):
            body = clang.body_of(method.get_definition() or method)
            if body is None or list(body.get_children()):
                return True
    return any(map(needs_destructor, parts(type)))


def copies_bytes(type: Type) -> bool:
    """Whether the compiler's own copy of such an object runs nobody's code."""
    return all(
        clang.qualified_name(part.get_declaration()) == "std::complex"
        or (
            copies_bytes(part)
            and not any(
                is_written(m)
                and (m.is_copy_constructor() or m.is_copy_assignment_operator_method())
                for m in part.get_methods()
            )
        )
        for part in parts(type)
    )
