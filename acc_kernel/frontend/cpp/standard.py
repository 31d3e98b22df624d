"""The parts of the standard library that device code does not take from the library's text.

A `std::vector` of the host reaches the device as a pointer to its elements, and their number. So
`v[i]` is analysed, copied and checked exactly as an array on the heap is.
"""

from __future__ import annotations

from collections.abc import Sequence

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...ir import intrinsics
from ..cfamily import library
from ..cfamily import operators as ops
from . import clang, expressions, members, types, variables
from .clang import Cursor
from .context import Frame

_STRING = "std::basic_string"
# With their usual sizes. Each starts with the pointer to its elements.
_OWNERS = {"std::vector": 24, _STRING: 32, "std::unique_ptr": 8, "std::shared_ptr": 16}
_SAME = ("std::move", "std::forward", "std::as_const", "std::move_if_noexcept")
_OF_COMPLEX = {name: name for name in intrinsics.COMPLEX} | {"abs": "fabs"}
_OF_REALS = {"max": "larger", "min": "smaller"}
_SUFFIXES: dict[ir.Type, str] = {ir.FLOAT: "f", ir.LONG_DOUBLE: "l"}
_STREAMS = ("std::basic_ostream::", "std::basic_istream::", "std::operator<<", "std::operator>>")


def check_available(name: str, call: Cursor, frame: Frame) -> None:
    if name.startswith(_STREAMS):
        raise frame.refuse(call, "streams such as `std::cout`", "Use `printf`.")
    if name.startswith(("std::function::", "std::map::", "std::list::")):
        raise frame.refuse(call, f"`{name.rsplit('::', 1)[0]}`")


def owns_elements(declaration: Cursor) -> bool:
    return clang.qualified_name(declaration) in _OWNERS


def elements(whole: ir.Expr, frame: Frame, pos: Pos) -> tuple[ir.Expr, ir.Expr | None] | None:
    """The first element of an array or a container, as an array or a pointer, and their number."""
    file = frame.file
    if isinstance(whole.type, ir.Array):
        return whole, whole.type.dims[0].extent
    layout = file.layouts.get(whole.type)
    if layout and layout.name == "std::array":
        return elements(ops.member(whole, "_M_elems", pos), frame, pos)
    if not layout or layout.name not in _OWNERS:
        return None
    is_string, is_sized = layout.name == _STRING, not layout.name.endswith("_ptr")
    element = types.lower(file, layout.type.get_template_argument_type(0), pos)
    if layout.type.get_size() != _OWNERS[layout.name]:  # `vector<bool>`, or a stateful helper
        if frame.device and element == ir.BOOL:
            raise refuse(pos, "Device code cannot use `std::vector<bool>`. Use one of `char`.")
        return None
    pointer = ir.Pointer(
        element.element if isinstance(element, ir.Array) and not is_sized else element
    )
    if path := members.path_of(whole, frame):
        data = members.stored(path, pointer, file, pos)
        if not is_sized:
            return data, None
        ends = f"((char **){path.address})"
        count = f"({ends}[1] - {ends}[0]) / {ir.bytes_in(pointer.to)}"
        count = f"{ends}[1]" if is_string else count
        return data, members.note_length(data.var, path, path.name, count, file, pos)
    if frame.device and not (frame.portable or file.shares_memory):
        raise _unreachable(layout.name, "inside an array or another container", pos)
    stored = ops.convert(variables.address(whole, frame, pos), ir.Pointer(pointer))
    if frame.device and not file.shares_memory:  # only a call from another file can come here
        message = (
            f"A routine of another file used the elements of a {layout.name}, which needs --managed"
        )
        stored = ops.sequence([ir.failure(message.encode(), pos), stored])
    start, end = (ops.index(stored, ir.integer(at), pos) for at in (0, 1))
    if is_string:
        return start, ops.convert(end, ir.LONG)
    return start, ops.binary("-", end, start, pos) if is_sized else None


def lent(value: ir.Expr, frame: Frame, pos: Pos) -> ir.Expr:
    """Tell the host's outline what a reference to `value` gives access to."""
    contents = elements(value, frame, pos)
    return contents[0] if contents else variables.address(value, frame, pos)


def _unreachable(owner: str, where: str, pos: Pos) -> BuildError:
    owner = owner.replace("basic_", "")
    return refuse(
        pos,
        f"The device cannot reach the elements of a `{owner}` {where}. Give it a name before "
        "the region (`auto &v = ...`), keep all the elements in one vector, or use `--managed`.",
    )


def require_reachable(type: ir.Type, function: str, frame: Frame, pos: Pos) -> None:
    """A function that serves every caller finds the host's pointers in a container."""
    layout = frame.file.layouts.get(type)
    if layout and frame.device and not (frame.portable or frame.file.shares_memory):
        if layout.name in _OWNERS:
            raise _unreachable(layout.name, f"that is passed to `{function}` in this way", pos)


def call(
    name: str,
    callee: Cursor,
    whole: ir.Expr | None,
    args: Sequence[ir.Expr],
    frame: Frame,
    pos: Pos,
) -> ir.Expr | None:
    """A call of the library's function `name`, or None if its own text is to be lowered."""
    short: str = callee.spelling
    values = [*([whole] if whole else []), *args]
    if whole and isinstance(whole.type, ir.Struct):
        return _of_container(name, whole, args, frame, pos)
    if name in _SAME and len(args) == 1:
        return args[0]
    if name in ("std::addressof", "std::__addressof"):
        return variables.address(args[0], frame, pos)
    if short == "__builtin_unreachable":
        return ops.nothing(pos)
    if short.endswith("is_constant_evaluated"):
        return ir.integer(0)
    if any(isinstance(value.type, ir.Struct) for value in values):
        return _of_container(name, args[0], (), frame, pos) if len(args) == 1 else None
    if short.startswith("operator") and values:  # of `std::complex`, or of an iterator
        return _operator(short.removeprefix("operator"), values, frame, pos)
    if values and ir.is_complex(values[0].type) and name.startswith("std::"):
        return _of_complex(short, callee, values, frame, pos)
    if name in ("std::min", "std::max") and len(args) == 2 and isinstance(args[0].type, ir.Scalar):
        type = types.lower(frame.file, types.value_type(callee.result_type), pos)
        short = short if ir.is_integer(type) else _OF_REALS[short]
        return ir.Intrinsic(short, tuple(ops.convert(a, type) for a in args), type=type, pos=pos)
    if name.removeprefix("std::") != short:
        return None
    result = types.lower(frame.file, callee.result_type, pos)
    if short == "abs" and isinstance(result, ir.Scalar):
        short = "fabs" if result.kind == "float" else "labs" if result.size == 8 else short
    if short in intrinsics.REAL | {"frexp", "modf"}:
        # The arguments choose the precision of a function that gives an integer, such as `lround`.
        precision = args[0].type if args and ir.is_integer(result) else result
        short += _SUFFIXES.get(precision, "")
    if short in ("hypot", "hypotf", "hypotl") and len(args) == 3:
        args = [library.known_call(short, args[:2], pos), args[2]]
    known = library.call(short, args, pos)
    return known and ops.convert(known, result)


def _of_container(
    name: str, whole: ir.Expr, args: Sequence[ir.Expr], frame: Frame, pos: Pos
) -> ir.Expr | None:
    """A member function of a container, or a free one such as `std::size`."""
    contents = elements(whole, frame, pos)
    if contents is None:
        return None
    first, count = contents
    match name.rpartition("::")[2]:
        case "operator[]" | "at":
            subscript = args[0]
            if isinstance(subscript, ir.Cast) and ir.is_integer(subscript.operand.type):
                subscript = subscript.operand
            return ops.index(first, subscript, pos)
        case "data" | "c_str" | "get" | "begin" | "cbegin" | "operator->":
            return ops.convert(first, ops.decayed(first.type))
        case "front" | "operator*":
            return ops.dereference(first, pos)
        case "size" | "length" if count:
            return ir.cast(count, ir.ULONG)
        case "empty" if count:
            return ir.binary("==", count, 0)
        case "end" | "cend" if count:
            return ops.binary("+", first, count, pos)
        case "back" if count:
            return ops.index(first, ir.binary("-", count, 1), pos)
    if frame.device and name.startswith(tuple(_OWNERS)):
        title = name.replace("basic_", "")
        raise refuse(
            pos, f"Device code cannot use `{title}`. Do that on the host, before the region."
        )
    return None


def _operator(op: str, values: Sequence[ir.Expr], frame: Frame, pos: Pos) -> ir.Expr | None:
    if not op or op[0] in ' "':
        return None
    if op in ("++", "--"):
        return expressions.unary(op if len(values) == 1 else f"x{op}", values[0], frame, pos)
    if len(values) == 1:
        return values[0] if op == "->" else expressions.unary(op, values[0], frame, pos)
    if op == "[]":
        return ops.index(values[0], values[1], pos)
    return expressions.binary(op, values[0], values[1], frame, pos)


def _of_complex(
    name: str, callee: Cursor, values: Sequence[ir.Expr], frame: Frame, pos: Pos
) -> ir.Expr | None:
    z, result = values[0], types.lower(frame.file, callee.result_type, pos)
    if name in ("real", "imag"):
        part = ops.complex_part(z, name[:2], pos)
        return ops.assign(part, values[1], pos) if values[1:] else part
    if name == "norm":
        if ops.has_effects(z):
            held = frame.temporary("z", z.type, pos)
            norm = _of_complex(name, callee, [held], frame, pos)
            return norm and ops.sequence([ops.assign(held, z, pos), norm])
        re, im = (ops.complex_part(z, part, pos) for part in ("re", "im"))
        return ops.binary("+", ops.binary("*", re, re, pos), ops.binary("*", im, im, pos), pos)
    if name == "pow" and ir.is_integer(values[1].type):
        return ir.Intrinsic("powi", tuple(values), type=z.type, pos=pos)
    if name not in _OF_COMPLEX:
        raise refuse(pos, f"Device code cannot use `std::{name}` of a complex number.")
    working = result if ir.is_complex(result) else z.type
    converted = tuple(ops.convert(value, working) for value in values)
    return ir.Intrinsic(_OF_COMPLEX[name], converted, type=result, pos=pos)
