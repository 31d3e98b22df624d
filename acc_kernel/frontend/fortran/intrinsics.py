"""Fortran's intrinsic procedures: their signatures, and the elemental ones."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from ... import ir
from ...ir.intrinsics import COMPLEX
from . import bits, datatypes, expressions, inquiries, reductions, reshaping, strings, variables
from .arithmetic import (
    binary,
    cast,
    common_type,
    constant,
    convert,
    family,
    function,
    integer_operation,
    part,
    part_type,
    unary,
)
from .context import Context
from .terms import Term
from .values import CHARACTER, ZERO, Value

_SAME = "acos acosh asin asinh atan atanh cos cosh erf erfc exp log log10 sin sinh sqrt tan tanh"
_REAL = {name: name for name in _SAME.split()} | {
    "gamma": "tgamma", "log_gamma": "lgamma", "atan2": "atan2", "hypot": "hypot",
    "bessel_j0": "j0", "bessel_j1": "j1", "bessel_y0": "y0", "bessel_y1": "y1",
}  # fmt: skip
_SPECIFIC = {
    f"{prefix}{name}": name for name in (*_REAL, "abs") for prefix in ("d", "c", "z", "cd")
}
_SPECIFIC |= dict(
    pair.split(":")
    for pair in """alog:log alog10:log10 iabs:abs amod:mod dmod:mod isign:sign dsign:sign idim:dim
    ddim:dim max0:max amax1:max dmax1:max min0:min amin1:min dmin1:min ifix:int idint:int
    idnint:nint dint:aint dnint:anint float:real sngl:real dfloat:dble dreal:dble imag:aimag
    dimag:aimag dconjg:conjg and:iand or:ior xor:ieor lshift:shiftl rshift:shifta ichar:iachar
    char:achar ieee_is_nan:isnan realpart:real imagpart:aimag algama:log_gamma
    dlgama:log_gamma lgamma:log_gamma besj0:bessel_j0 besj1:bessel_j1 besy0:bessel_y0
    besy1:bessel_y1 dbesj0:bessel_j0 dbesj1:bessel_j1 dbesy0:bessel_y0 dbesy1:bessel_y1
    dsind:sind dcosd:cosd dtand:tand lnblnk:len_trim""".split()
)
# Old names that also convert their result: the function, then the conversion.
_CONVERTING = {
    "amax0": ("max", "real"), "amin0": ("min", "real"), "max1": ("max", "int"),
    "min1": ("min", "int"),
}  # fmt: skip
_SUBROUTINES = ("mvbits", "abort", "exit")
HOST_ONLY = frozenset(
    """random_number random_seed rand irand system_clock cpu_time date_and_time adjustl adjustr trim
    repeat pack unpack move_alloc get_command_argument flush sleep
    erfc_scaled bessel_jn bessel_yn rrspacing set_exponent c_f_pointer c_loc
    execute_command_line c_associated c_funloc c_f_procpointer same_type_as extends_type_of
    is_contiguous is_iostat_end is_iostat_eor selected_char_kind command_argument_count get_command
    get_environment_variable getarg getenv iargc random_init ran srand second secnds etime dtime
    this_image num_images""".split()
)
# Each function's arguments, those with `?` being optional.
_SIGNATURES = {
    name: arguments.split()
    for names, arguments in {
        " ".join(_REAL) + " sind cosd tand isnan ieee_is_finite exponent fraction spacing": "x",
        "asind acosd atand cotan": "x",
        "atan2 atan": "y x?",
        "atan2d": "y x",
        "ieee_value": "x class",
        "hypot dim dprod": "x y",
        "abs dble": "a",
        "aimag conjg": "z",
        "int nint floor ceiling real aint anint": "a kind?",
        "logical": "l kind?",
        "cmplx dcmplx complex": "x y? kind?",
        "mod modulo": "a p",
        "sign": "a b",
        "scale": "x i",
        "nearest": "x s",
        "merge": "tsource fsource mask",
        "iachar": "c kind?",
        "achar": "i kind?",
        "transfer": "source mold",
        "max min": "a1 a2 " + " ".join(f"a{n}?" for n in range(3, 100)),
        **bits.SIGNATURES,
        **inquiries.SIGNATURES,
        **reductions.SIGNATURES,
        **reshaping.SIGNATURES,
        **strings.SIGNATURES,
    }.items()
    for name in names.split()
}
_SPECIALS = {
    "ieee_positive_inf": math.inf,
    "ieee_negative_inf": -math.inf,
    "ieee_positive_zero": 0.0,
    "ieee_negative_zero": -0.0,
    "ieee_quiet_nan": math.nan,
    "ieee_signaling_nan": math.nan,
}
_ROUNDINGS = {
    "nint": "round",
    "floor": "floor",
    "ceiling": "ceil",
    "aint": "trunc",
    "anint": "round",
}


def exists(name: str, is_function: bool) -> bool:
    if not is_function:
        return name in _SUBROUTINES
    return name in _SIGNATURES or name in _SPECIFIC or name in _CONVERTING


def is_for_host(name: str) -> bool:
    return name in HOST_ONLY or name.startswith(("omp_", "ieee_"))


def call_subroutine(cx: Context, name: str, args: Sequence[Term]) -> None:
    if name != "mvbits":
        cx.fail(f"call {name}")
        return
    if len(args) != 5 or any(arg.kind == "keyword" for arg in args):
        raise cx.refuse("In device code, `mvbits` takes its five arguments by position.")
    source, start, length, target, place = (expressions.scalar(cx, arg) for arg in args)
    if any(family(x.type) != "int" for x in (source, start, length, target, place)):
        raise cx.invalid("`mvbits` takes integers.")
    on_bits = partial(_elemental, cx)
    moved = on_bits("shiftl", None, on_bits("ibits", None, source, start, length), place)
    mask = on_bits("shiftl", None, on_bits("maskr", ir.align_of(target.type), length), place)
    cx.store(target, on_bits("merge_bits", None, moved, target, mask))


def call(cx: Context, name: str, args: Sequence[Term]) -> Value:
    if name in _CONVERTING:
        inner, conversion = _CONVERTING[name]
        value = call(cx, inner, args)
        return cx.elementwise(partial(_elemental, cx, conversion, None), value)
    name = name if name in _SIGNATURES else _SPECIFIC[name]
    formals = [formal.rstrip("?") for formal in _SIGNATURES[name]]
    terms = {
        arg.text if arg.kind == "keyword" else formal: arg.args[0] if arg.kind == "keyword" else arg
        for formal, arg in zip(formals, args, strict=False)
    }
    if name == "atan" and "y" not in terms:
        terms = {"y": terms.get("x", args[0])} if args else {}
    required = {formal for formal in _SIGNATURES[name] if "?" not in formal}
    if len(args) > len(formals) or not required <= set(terms) <= set(formals):
        raise cx.invalid(f"These are not the arguments of `{name}`.")
    kind = ir.constant_of(expressions.scalar(cx, terms.pop("kind"))) if "kind" in terms else None
    if name in inquiries.NAMES:
        return inquiries.call(cx, name, terms, kind)
    if name in ("real", "dble", "cmplx") and any(map(expressions.is_bits, terms.values())):
        raise cx.refuse(f"Device code cannot take `{name}` of a bit pattern. Use `transfer`.")
    if name == "ieee_value":
        return _special(cx, expressions.scalar(cx, terms["x"]).type, terms["class"])
    given = {formal: expressions.value(cx, terms[formal]) for formal in formals if formal in terms}
    if name in ("max", "min", "cmplx", *reductions.NAMES):
        given = {formal: _if_absent(cx, name, formal, terms[formal], given) for formal in given}
    if name in reductions.NAMES:
        return reductions.call(cx, name, given, kind)
    if name in reshaping.NAMES:
        return reshaping.call(cx, name, given)
    if name in strings.NAMES:
        return strings.call(cx, name, given, kind)
    wanted = ("int",) if formals[0] == "i" else ("int", "float", "complex")
    if name not in ("merge", "logical", "iachar", "transfer") and any(
        family(value.type) not in wanted for value in given.values()
    ):
        raise cx.refuse(f"Device code has no `{name}` for arguments of this type.")
    return cx.elementwise(partial(_elemental, cx, name, kind), *given.values())


def _if_absent(cx: Context, name: str, formal: str, term: Term, given: dict[str, Value]) -> Value:
    """An `optional` argument may stand for a `mask`, or for an operand that can be left out."""
    symbol = cx.scope.named_by(term)
    is_mask = family(given[formal].type) == "logical"  # which may stand in the place of `dim`
    is_optional = f"{formal}?" in _SIGNATURES[name] and (formal != "dim" or is_mask)
    if not (is_optional and symbol and symbol.has("optional")):
        return given[formal]
    present = variables.presence(cx, symbol)
    default = given.get("a1") or constant(is_mask, given[formal].type)
    return cx.elementwise(partial(_elemental, cx, "merge", None), given[formal], default, present)


def _special(cx: Context, type: ir.Type, which: Term) -> ir.Expr:
    if which.name not in _SPECIALS or family(type) != "float":
        raise cx.refuse(
            "In device code, `ieee_value` takes the name of an infinity, a zero or a NaN."
        )
    return constant(_SPECIALS[which.name], type)


def _elemental(cx: Context, name: str, kind: int | None, x: ir.Expr, *more: ir.Expr) -> ir.Expr:
    if name == "merge":
        other, mask = more
        if family(x.type) == "character":
            x, other = (convert(cx, side, inquiries.string_type(x)) for side in (x, other))
        if isinstance(mask, ir.Const):
            return x if mask.value else other
        type = x.type if x.type == other.type else common_type(x.type, other.type)
        return ir.Conditional(mask, cast(x, type), cast(other, type), type=type, pos=x.pos)
    if name == "transfer":
        x, *mold = (strings.stored_form(cx, operand) for operand in (x, *more))
        more = tuple(mold)
    if name in _REAL:
        type = common_type(x.type, *(y.type for y in more))
        if type.kind == "int" or (type.kind == "complex" and _REAL[name] not in COMPLEX):
            raise cx.refuse(f"Device code has no `{name}` for an argument of this type.")
        operands = (cast(operand, type) for operand in (x, *more))
        return function("atan2" if name == "atan" and more else _REAL[name], type, *operands)
    for group in (_conversion, _numeric, bits.call):
        if (result := group(cx, name, kind, x, *more)) is not None:
            return result
    raise cx.refuse(f"`{name}` is not supported in device code.", name)


def _conversion(
    cx: Context, name: str, kind: int | None, x: ir.Expr, *more: ir.Expr
) -> ir.Expr | None:
    type_for: Callable[[str], ir.Scalar] = partial(datatypes.scalar_type, cx, kind=kind)
    match name:
        case "int" | "logical":
            return cast(x, type_for("integer" if name == "int" else name))
        case "real" if ir.is_complex(x.type) and kind is None:
            return part(x, "re")
        case "real" | "dble":
            return cast(x, type_for("real" if name == "real" else "double"))
        case "nint" | "floor" | "ceiling":
            return cast(function(_ROUNDINGS[name], x.type, x), type_for("integer"))
        case "aint" | "anint":
            return cast(function(_ROUNDINGS[name], x.type, x), type_for("real") if kind else x.type)
        case "cmplx" | "dcmplx" | "complex":
            type = type_for("doublecomplex" if name == "dcmplx" else "complex")
            if name == "complex":
                type = common_type(type, x.type, *(y.type for y in more))
            if not more:
                return cast(x, type)
            return function("complex", type, *(cast(y, part_type(type)) for y in (x, *more)))
        case "aimag":
            return part(x, "im")
        case "iachar":
            return cast(convert(cx, x, CHARACTER), type_for("integer"))
        case "achar":
            return cast(x, CHARACTER)
        case "transfer" if ir.size_of(x.type) == ir.size_of(more[0].type):
            return function("bit_cast", more[0].type, x)
    return None


def _numeric(cx: Context, name: str, _: int | None, x: ir.Expr, *more: ir.Expr) -> ir.Expr | None:
    if name == "transfer":
        return None
    type = common_type(x.type, *(y.type for y in more))
    operands = [cast(operand, type) for operand in (x, *more)]
    match name:
        case "abs" if ir.is_complex(type):
            return function("fabs", part_type(type), x)
        case "abs" | "modulo" | "sign":
            return function(name, type, *operands)
        case "max" | "min":
            return reduce(partial(function, name, type), operands)
        case "mod" if type.kind == "int":
            return integer_operation("%", *operands)
        case "mod":
            return function("fmod", type, *operands)
        case "dim":
            return function("max", type, binary(cx, "-", *operands), constant(0, type))
        case "dprod":
            return binary(cx, "*", *(cast(operand, ir.DOUBLE) for operand in operands))
        case "sind" | "cosd" | "tand" if type.kind == "float":
            return function(name[:3], type, binary(cx, "*", x, constant(math.pi / 180, type)))
        case "asind" | "acosd" | "atand" | "atan2d" if type.kind == "float":
            angle = function(name[:-1], type, *operands)
            return binary(cx, "*", angle, constant(180 / math.pi, type))
        case "cotan" if type.kind == "float":
            return binary(cx, "/", constant(1, type), function("tan", type, x))
        case "conjg":
            return function("conj", type, x)
        case "isnan" | "ieee_is_finite":
            return function("isnan" if name == "isnan" else "isfinite", ir.BOOL, x)
        case "scale":
            return function("scalbn", x.type, x, cast(more[0], ir.INT))
        case "nearest":
            limit = function("sign", x.type, constant(float("inf"), x.type), cast(more[0], x.type))
            return function("nextafter", x.type, x, limit)
        case "exponent" | "fraction" | "spacing":
            return _model(cx, name, cx.hold(x))
    return None


def _model(cx: Context, name: str, x: ir.Expr) -> ir.Expr:
    """The parts of a real number, whose fraction lies between a half and one."""
    is_zero = binary(cx, "==", x, ZERO)
    exponent: ir.Expr = ir.binary("+", function("ilogb", ir.INT, x), 1)
    exponent = ir.Conditional(is_zero, ZERO, exponent, type=ir.INT)
    if name == "exponent":
        return exponent
    if name == "fraction":
        return function("scalbn", x.type, x, unary("-", exponent))
    digits, tiny = (inquiries.limit(cx, inquiry, x.type) for inquiry in ("digits", "tiny"))
    gap = function("scalbn", x.type, constant(1, x.type), ir.binary("-", exponent, digits))
    return ir.Conditional(is_zero, tiny, function("max", x.type, gap, tiny), type=x.type)
