"""Lower expressions. Clang has resolved names and overloads; C's rules give the types."""

from __future__ import annotations

from dataclasses import replace

from ... import ir
from ...diagnostics import Pos, refuse
from ..cfamily import library, literals
from ..cfamily import operators as ops
from ..cfamily.statements import zero_of
from . import calls, clang, lambdas, objects, statements, types, variables
from .clang import Cursor, K, T
from .context import Frame

_CASTS = (
    K.CSTYLE_CAST_EXPR, K.CXX_FUNCTIONAL_CAST_EXPR, K.CXX_STATIC_CAST_EXPR, K.CXX_CONST_CAST_EXPR,
    K.CXX_REINTERPRET_CAST_EXPR,
)  # fmt: skip
_CONSTANTS = (
    K.INTEGER_LITERAL, K.FLOATING_LITERAL, K.CHARACTER_LITERAL, K.CXX_BOOL_LITERAL_EXPR,
    K.CXX_UNARY_EXPR, K.SIZE_OF_PACK_EXPR,
)  # fmt: skip
_WRAPPERS = (K.UNEXPOSED_EXPR, K.PAREN_EXPR)
_REFUSED = {
    K.CXX_THROW_EXPR: ("`throw`", "Use `assert` to stop the program."),
    K.CXX_DYNAMIC_CAST_EXPR: ("`dynamic_cast`", ""),
    K.CXX_TYPEID_EXPR: ("`typeid`", ""),
}


def constant(cursor: Cursor, frame: Frame) -> ir.Expr | None:
    value = clang.value_of(cursor) if types.is_arithmetic(cursor.type) else None
    if value is None:
        return None
    pos = frame.pos(cursor)
    type = types.lower(frame.file, cursor.type, pos)
    if type == ir.LONG_DOUBLE:
        return _long_constant(cursor, frame)
    return ir.Const(ir.wrap(value, type) if isinstance(value, int) else value, type=type, pos=pos)


def _long_constant(cursor: Cursor, frame: Frame) -> ir.Expr | None:
    """Libclang would round it to a `double`, so it is read from its text or its initialiser."""
    if cursor.kind == K.FLOATING_LITERAL:
        return literals.number(clang.token_of(cursor), frame.pos(cursor))
    named = cursor.referenced if cursor.kind in (K.DECL_REF_EXPR, K.MEMBER_REF_EXPR) else None
    if named is None or named.kind != K.VAR_DECL:
        return None
    given = clang.initializer(named.get_definition() or named) or clang.initializer(named)
    return None if given is None else ops.convert(lower(given, frame), ir.LONG_DOUBLE)


def bare(cursor: Cursor) -> Cursor:
    """Strip parentheses, and the conversions that C or `Member` would apply anyway."""
    while cursor.kind in _WRAPPERS:
        inner = cursor.operands
        if (
            len(inner) != 1
            or _is_braced_list(cursor, inner)
            or (types.is_arithmetic(cursor.type) and not types.is_arithmetic(inner[0].type))
        ):
            break
        cursor = inner[0]
    return cursor


def operand(cursor: Cursor, frame: Frame) -> ir.Expr:
    return lower(bare(cursor) if types.is_arithmetic(cursor.type) else cursor, frame)


def designator(cursor: Cursor, frame: Frame) -> ir.Expr:
    """Like `lower`, but a constant variable stays a variable."""
    inner = bare(cursor)
    is_name = inner.kind == K.DECL_REF_EXPR and inner.referenced is not None
    if is_name and inner.referenced.kind == K.VAR_DECL and inner.type == cursor.type:
        return variables.named(inner, frame)
    return lower(cursor, frame)


def lower(cursor: Cursor, frame: Frame) -> ir.Expr:
    kind = cursor.kind
    if kind is K.DECL_REF_EXPR:
        return _name(cursor, frame)
    if kind in _CONSTANTS and (value := constant(cursor, frame)):
        return value
    parts, pos = cursor.operands, frame.pos(cursor)
    match kind:
        case K.PAREN_EXPR:
            return lower(parts[0], frame)
        case K.UNEXPOSED_EXPR if _is_braced_list(cursor, parts):
            return objects.braced_list(cursor.type, parts[0], frame)
        case K.UNEXPOSED_EXPR if len(parts) == 1:
            return _converted(lower(parts[0], frame), cursor, frame, pos)
        case K.UNEXPOSED_EXPR if value := constant(cursor, frame):
            return value
        case K.CXX_NULL_PTR_LITERAL_EXPR | K.GNU_NULL_EXPR | K.UNEXPOSED_EXPR if not parts:
            type = types.lower(frame.file, cursor.type, pos)
            return ops.nothing(pos) if type == ir.VOID else zero_of(type, pos)
        case _ if kind in _CASTS:
            return _cast(cursor, parts[-1], frame, pos)
        case K.StmtExpr:
            return statements.as_expression(cursor, frame)
        case K.STRING_LITERAL:
            is_unsigned = cursor.type.get_canonical().element_type.kind == T.CHAR_U
            return literals.string(cursor.spelling, pos, literals.plain_char(is_unsigned))
        case K.IMAGINARY_LITERAL:
            type = types.lower(frame.file, cursor.type, pos)
            if ir.align_of(type) == ir.LONG_DOUBLE.size:
                return literals.number(clang.token_of(cursor), pos)
            return ir.Const(complex(0, clang.value_of(parts[0]) or 0), type=type, pos=pos)
        case K.CXX_THIS_EXPR if frame.this:
            return variables.address(frame.this, frame, pos)
        case K.MEMBER_REF_EXPR if cursor.referenced.kind == K.FIELD_DECL:
            return variables.member(object_of(cursor, frame), cursor.referenced, frame, pos)
        case K.MEMBER_REF_EXPR:
            return _name(cursor, frame)
        case K.ARRAY_SUBSCRIPT_EXPR:
            return ops.index(operand(parts[0], frame), operand(parts[1], frame), pos)
        case K.UNARY_OPERATOR:
            op = clang.unary_operator(cursor)
            read = designator if op == "&" else operand
            return unary(op, read(parts[0], frame), frame, pos)
        case K.BINARY_OPERATOR | K.COMPOUND_ASSIGNMENT_OPERATOR if ".*" != cursor.spelling != "->*":
            left, right = (operand(part, frame) for part in parts)
            return binary(cursor.spelling, left, right, frame, pos)
        case K.CONDITIONAL_OPERATOR:
            arms = (lower(part, frame) for part in parts[1:])
            return ops.conditional(operand(parts[0], frame), next(arms), next(arms), pos)
        case K.CALL_EXPR:
            return calls.lower(cursor, frame)
        case K.INIT_LIST_EXPR:
            return objects.initial(cursor.type, cursor, frame)
        case K.COMPOUND_LITERAL_EXPR:
            literal = objects.initial(cursor.type, parts[-1], frame)
            if not isinstance(literal.type, ir.Array):
                return literal
            # An array needs a variable, which gets its values before the statement starts.
            if not (ir.free_variables(literal) or ops.has_effects(literal)):
                return frame.temporary("literal", literal.type, pos, literal)
        case K.LAMBDA_EXPR:
            return lambdas.closure(cursor, frame)
        case K.CXX_NEW_EXPR:
            return objects.new(cursor, frame)
        case K.CXX_DELETE_EXPR if not types.needs_destructor(parts[0].type.get_pointee()):
            return library.known_call("free", [lower(parts[0], frame)], pos)
        case K.CXX_UNARY_EXPR if parts and (size := ir.size_of(lower(parts[-1], frame).type)):
            return ir.cast(size, ir.ULONG)
    text = " ".join(frame.text(cursor).split())
    raise frame.refuse(cursor, *_REFUSED.get(kind, (f"`{text}`" if text else "this expression",)))


def _is_braced_list(cursor: Cursor, parts: list[Cursor]) -> bool:
    if cursor.type.canonical.kind is not T.RECORD:
        return False
    return [part.type.canonical.kind for part in parts] == [T.CONSTANTARRAY]


def _name(cursor: Cursor, frame: Frame) -> ir.Expr:
    declaration = cursor.referenced
    if declaration is not None and declaration.kind in clang.FUNCTIONS:
        raise frame.refuse(cursor, f"a pointer to the function `{declaration.spelling}`")
    is_fixed = declaration is None or declaration.kind not in (K.VAR_DECL, K.PARM_DECL)
    if (is_fixed or cursor.type.is_const_qualified()) and (value := constant(cursor, frame)):
        return value
    if declaration is None or declaration.kind not in (K.VAR_DECL, K.PARM_DECL, K.UNEXPOSED_DECL):
        raise frame.refuse(cursor, f"`{frame.text(cursor) or cursor.spelling}`")
    return variables.named(cursor, frame)


def object_of(access: Cursor, frame: Frame) -> ir.Expr:
    """The `a` of `a.x`, the `*p` of `p->x`, or `*this`, as its own class and not as a base."""
    written = access.operands
    if not written:
        if frame.this is None:
            raise frame.refuse(access, f"the member `{access.spelling}` here")
        return frame.this
    if bare(written[0]).kind == K.CXX_THIS_EXPR and frame.this:
        return frame.this
    whole = lower(bare(written[0]), frame)
    is_arrow = written[0].type.canonical.kind in (T.POINTER, *types.ARRAYS)
    return ops.dereference(whole, frame.pos(access)) if is_arrow else whole


def unary(op: str, value: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr:
    if op.endswith(("++", "--")):
        target = variables.place(value, frame, pos)
        return ops.assign(target, ir.integer(1), pos, op[-1], yields_old=op[0] == "x")
    if op == "&":
        return variables.address(value, frame, pos)
    if op == "*":
        return ops.dereference(value, pos)
    if op == "!" and isinstance(value, ir.Binary) and value.op == "==":  # C++20's `a != b`
        return replace(value, op="!=")
    if op in ("re", "im"):
        return ops.complex_part(value, op, pos)
    return value if op == "extension" else ops.unary(op, value, pos)


def binary(op: str, left: ir.Expr, right: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr:
    if op == "<=>":
        raise refuse(pos, "Device code cannot use `<=>`. Compare with `<` and `==`.")
    if op == ",":
        return ops.sequence([left, right])
    if op.endswith("=") and op not in ir.TESTS:
        return ops.assign(variables.place(left, frame, pos), right, pos, op[:-1] or None)
    return ops.binary(op, left, right, pos)


def _converted(
    value: ir.Expr, cursor: Cursor, frame: Frame, pos: Pos, written: bool = False
) -> ir.Expr:
    """`value` as the type of `cursor`. Arrays are left to decay, as in C."""
    wanted = cursor.type.canonical
    if wanted.kind in types.ARRAYS:
        return value
    if wanted.kind == T.POINTER and ops.is_address(value.type) and not written:
        if wanted.get_pointee().kind not in (T.RECORD, T.VOID):
            return value
    type = types.lower(frame.file, types.value_type(wanted), pos)
    if isinstance(type, ir.Struct):
        return variables.seen_as(value, type, frame, pos)
    if isinstance(type, ir.Pointer) and ops.is_address(value.type):
        if ir.element_of(value.type) == type.to and not written:
            return value
        if cursor.kind != K.CXX_REINTERPRET_CAST_EXPR:
            value = variables.related(value, type.to, frame, pos) or value
    return ops.convert(value, type)


def _cast(cursor: Cursor, inner: Cursor, frame: Frame, pos: Pos) -> ir.Expr:
    value = lower(inner, frame)
    # The tree hides whether a cast is to a reference, which reads the same bytes as another type.
    spelled = ""
    if cursor.is_users:
        spelled = frame.file.copy.text(cursor.extent.start.offset, inner.extent.start.offset)
    if spelled.rstrip(">() \n").endswith("&") and inner.kind != K.UNEXPOSED_EXPR:
        type = types.lower(frame.file, cursor.type, pos)
        pointer = variables.address(value, frame, pos)
        if cursor.kind != K.CXX_REINTERPRET_CAST_EXPR:
            pointer = variables.related(pointer, type, frame, pos) or pointer
        return ops.dereference(ops.convert(pointer, ir.Pointer(type)), pos)
    return _converted(value, cursor, frame, pos, written=True)
