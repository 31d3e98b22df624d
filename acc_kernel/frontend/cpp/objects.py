"""Make objects in device code: braces, constructors, closures and `new`.

A constructor becomes a routine that returns its object, so classes whose objects must stay where
they were made, or be destroyed, are refused.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import library
from ..cfamily import operators as ops
from ..cfamily.statements import stores, zero_of
from . import calls, clang, expressions, routines, types, variables
from .clang import Cursor, K, T, Type
from .context import Frame

_MOST_ELEMENTS = 4096  # of an array whose elements each need constructing


def require_no_destructor(type: Type, frame: Frame, pos: Pos) -> None:
    if frame.device and types.needs_destructor(type):
        raise refuse(
            pos,
            f"Device code cannot make or copy a `{type.spelling}`, which has a destructor. "
            "Make it on the host and pass it by reference, or use a plain array.",
        )


def require_plain_copy(type: Type, frame: Frame, pos: Pos) -> None:
    if frame.device and not types.copies_bytes(type.canonical):
        raise refuse(
            pos, f"Device code cannot copy a `{type.spelling}`: a member has its own way to copy."
        )


def construct(
    type: Type, constructor: Cursor, written: Sequence[Cursor], frame: Frame, pos: Pos
) -> ir.Expr:
    require_no_destructor(type, frame, pos)
    lowered = types.lower(frame.file, type, pos)
    if isinstance(lowered, ir.Array) or not (written or types.is_written(constructor)):
        return default(type, frame, pos) or zero_of(lowered, pos)
    args = calls.arguments(constructor, written, frame)
    if not isinstance(lowered, ir.Struct):
        return _from_values(lowered, args, pos)
    if types.is_written(constructor):
        return calls.invoke(constructor, None, args, frame, pos)
    require_plain_copy(type, frame, pos)
    return args[0]


def copy_of(value: ir.Expr, type: Type, frame: Frame, pos: Pos) -> ir.Expr:
    """A copy that the tree does not show, as for a loop's variable or a capture."""
    require_no_destructor(type, frame, pos)
    type = type.canonical
    lowered = types.lower(frame.file, type, pos)
    if not isinstance(lowered, ir.Struct) or not frame.device:
        return ops.convert(value, lowered)
    value = variables.seen_as(value, lowered, frame, pos)
    for method in clang.constructors(type):
        if method.is_copy_constructor() and types.is_written(method):
            return calls.invoke(method, None, [value], frame, pos)
    require_plain_copy(type, frame, pos)
    return value


def _from_values(type: ir.Type, args: Sequence[ir.Expr], pos: Pos) -> ir.Expr:
    """A scalar, a `std::complex` or an iterator."""
    if len(args) == 2 and isinstance(type, ir.Scalar):
        parts = tuple(ops.convert(part, ops.part_of(type)) for part in args)
        return ir.Intrinsic("complex", parts, type=type, pos=pos)
    return ops.convert(args[0], type) if args else zero_of(type, pos)


def _constructor_for(type: Type, count: int) -> list[Cursor]:
    """The written constructors that take this many arguments."""
    found = []
    for method in clang.constructors(type):
        if types.is_written(method):
            parameters = list(method.get_arguments())
            copies = method.is_copy_constructor() or method.is_move_constructor()
            if not copies and count <= len(parameters):
                if all(clang.initializer(p) is not None for p in parameters[count:]):
                    found.append(method)
    return found


def _with_defaults(
    constructor: Cursor, written: Sequence[Cursor], frame: Frame, pos: Pos
) -> ir.Expr:
    parameters = list(constructor.get_arguments())
    given = [*written, *map(clang.initializer, parameters[len(written) :])]
    args = [
        initial(types.value_type(p.type), g, frame) for p, g in zip(parameters, given, strict=True)
    ]
    return calls.invoke(constructor, None, args, frame, pos)


def default(type: Type, frame: Frame, pos: Pos) -> ir.Expr | None:
    """An object that is given no value; None if nothing needs doing."""
    type = type.canonical
    if types.innermost(type).kind != T.RECORD:
        return None
    if type.kind != T.RECORD:
        if (each := default(type.get_array_element_type(), frame, pos)) is None:
            return None
        if type.kind == T.VARIABLEARRAY:
            message = "Device code cannot construct the objects of an array of variable length."
            raise refuse(pos, f"{message} Give it a constant length.")
        lowered = types.lower(frame.file, type, pos)
        if isinstance(each, ir.Const):
            return zero_of(lowered, pos)
        if not 0 <= type.get_array_size() <= _MOST_ELEMENTS:
            message = f"Device code can construct at most {_MOST_ELEMENTS} objects in an array."
            raise refuse(pos, message, code="limit")
        return ir.Aggregate((each,) * type.get_array_size(), type=lowered, pos=pos)
    lowered = types.lower(frame.file, type, pos)
    if not isinstance(lowered, ir.Struct):
        return zero_of(lowered, pos)
    if written := _constructor_for(type, 0):
        return _with_defaults(written[0], (), frame, pos)
    if frame.device and clang.has_constructor_template(type):
        if not any(each.is_default_constructor() for each in clang.constructors(type)):
            message = f"Device code cannot make a `{type.spelling}` with no value. Give it one."
            raise refuse(pos, message)
    if any(clang.initializer(field) is not None for field in type.get_fields()) or any(
        default(part, frame, pos) for part in types.parts(type)
    ):
        return ir.Call(routines.default_constructor(type, frame, pos), (), type=lowered, pos=pos)
    return None


def initial(type: Type, given: Cursor, frame: Frame) -> ir.Expr:
    """The value of a new object. The tree keeps braces as written: some may be left out."""
    return _next(type.canonical, deque([given]), frame, frame.pos(given))


def _next(type: Type, items: deque[Cursor], frame: Frame, pos: Pos) -> ir.Expr:
    """Make one object, taking as many of the items as it needs."""
    lowered = types.lower(frame.file, type, pos)
    if expressions.bare(items[0]).kind == K.INIT_LIST_EXPR:
        inner = deque(expressions.bare(items.popleft()).operands)
        if len(inner) == 1 and _is_whole(lowered, inner[0], frame):
            return _next(type, inner, frame, pos)
        return _filled(type, lowered, inner, frame, pos)
    if not _is_whole(lowered, items[0], frame):
        if type.kind == T.RECORD and _has_constructors(type):
            items = deque([items.popleft()])
        return _filled(type, lowered, items, frame, pos)
    value = expressions.lower(items.popleft(), frame)
    if isinstance(lowered, ir.Array) and isinstance(value, ir.String):
        letters = (ir.cast(ir.integer(byte), lowered.element) for byte in value.value)
        return ir.Aggregate(tuple(letters), type=lowered, pos=pos)
    if isinstance(lowered, ir.Struct):
        return variables.seen_as(value, lowered, frame, pos)
    return value if isinstance(lowered, ir.Array) else ops.convert(value, lowered)


def _is_whole(lowered: ir.Type, item: Cursor, frame: Frame) -> bool:
    if not isinstance(lowered, ir.Struct | ir.Array):
        return True
    if expressions.bare(item).kind == K.INIT_LIST_EXPR:
        return False
    given = types.lower(frame.file, item.type, frame.pos(item))
    if isinstance(lowered, ir.Array):
        is_text = expressions.bare(item).kind == K.STRING_LITERAL
        return isinstance(lowered.element, ir.Scalar) if is_text else given == lowered
    return given == lowered or (
        given in frame.file.layouts and lowered in frame.file.layouts[given].bases
    )


def _has_constructors(type: Type) -> bool:
    return any(map(types.is_written, clang.constructors(type)))


def _chosen(type: Type, items: Sequence[Cursor]) -> Cursor | None:
    """The constructor for values in braces: the only one for so many, or one for their types."""

    def plain(cursor: Cursor) -> str:
        return str(types.value_type(cursor.type).spelling).removeprefix("const ")

    found = _constructor_for(type, len(items))
    given = [plain(expressions.bare(item)) for item in items]
    exact = [c for c in found if [*map(plain, c.get_arguments())][: len(items)] == given]
    # Instances for `T &` and `T &&` come from one text.
    texts = {c.location.offset for c in exact}
    return (exact or found)[0] if len(texts or found) == 1 else None


def _filled(type: Type, lowered: ir.Type, items: deque[Cursor], frame: Frame, pos: Pos) -> ir.Expr:
    if not items:
        return default(type, frame, pos) or zero_of(lowered, pos)
    if not isinstance(lowered, ir.Struct | ir.Array):
        return _from_values(lowered, [expressions.lower(item, frame) for item in items], pos)
    if isinstance(lowered, ir.Array):
        element = type.get_array_element_type().canonical
        values: list[ir.Expr] = []
        while items and len(values) < type.get_array_size():
            values.append(_next(element, items, frame, pos))
        missing = type.get_array_size() - len(values)
        if missing and (rest := default(element, frame, pos)):
            values += [rest] * missing
        return ir.Aggregate(tuple(values), type=lowered, pos=pos)
    if (constructor := _chosen(type, items)) is not None:
        return _with_defaults(constructor, list(items), frame, pos)
    if (
        _has_constructors(type)
        or list(type.get_bases())
        or len(lowered.fields) != len(list(type.get_fields()))
    ):
        raise refuse(
            pos, f"Device code cannot use braces for this `{type.spelling}`. Call a constructor."
        )
    return ir.Aggregate(tuple(_members(type, lowered, items, frame, pos)), type=lowered, pos=pos)


def _members(
    type: Type, struct: ir.Struct, items: deque[Cursor], frame: Frame, pos: Pos
) -> Iterator[ir.Expr]:
    for field, slot in zip(
        type.get_fields(), struct.fields[: 1 if struct.union else None], strict=False
    ):
        wanted = field.type.canonical
        named = list(items[0].get_children()) if items and items[0].kind == K.UNEXPOSED_EXPR else []
        is_designated = bool(named) and named[0].kind == K.MEMBER_REF
        if is_designated and named[0].referenced == field:
            items.popleft()
            yield for_field(field, named[-1], frame)
        elif is_designated and struct.union:
            raise refuse(pos, "Device code can initialise only the first member of a union.")
        elif items and not is_designated:
            if types.is_reference(wanted):
                yield for_field(field, items.popleft(), frame)
            else:
                yield _next(wanted, items, frame, pos)
        elif (preset := clang.initializer(field)) is not None:
            yield for_field(field, preset, replace(frame, at=pos, this=None))
        else:
            yield default(wanted, frame, pos) or zero_of(slot.type, pos)


def for_field(field: Cursor, given: Cursor, frame: Frame) -> ir.Expr:
    """What a field stores: for a reference, an address."""
    if not types.is_reference(field.type):
        return initial(field.type, given, frame)
    if given.kind == K.INIT_LIST_EXPR:
        given = given.operands[0]
    return variables.address(expressions.designator(given, frame), frame, frame.pos(given))


def braced_list(type: Type, array: Cursor, frame: Frame) -> ir.Expr:
    """A `std::initializer_list`, which is the address and the length of a temporary array."""
    pos, values = frame.pos(array), initial(array.type, array, frame)
    assert isinstance(values, ir.Aggregate)
    held = frame.temporary("list", values.type, pos)
    first = ops.sequence([*stores(held, values, pos), ops.convert(held, ops.decayed(held.type))])
    count = ir.cast(ir.integer(array.type.canonical.get_array_size()), ir.ULONG)
    return ir.Aggregate((first, count), type=types.lower(frame.file, type, pos), pos=pos)


def new(expression: Cursor, frame: Frame) -> ir.Expr:
    pos, element = frame.pos(expression), expression.type.canonical.get_pointee()
    parts = [
        p
        for p in expression.operands
        if p.kind != K.CALL_EXPR or p.referenced.kind != K.CONSTRUCTOR
    ]
    text = frame.text(expression)
    is_plain = not (types.needs_destructor(element) or default(element, frame, pos))
    if not (is_plain and text.endswith("]") and len(parts) == 1 and "(" not in text.split("[")[0]):
        raise frame.refuse(expression, "this form of `new`", "It has `new T[n]`, for plain types.")
    count = ops.convert(expressions.lower(parts[0], frame), ir.ULONG)
    memory = library.known_call("malloc", [ir.binary("*", count, element.get_size())], pos)
    return ops.convert(memory, types.lower(frame.file, expression.type, pos))
