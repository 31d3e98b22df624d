"""Lower an expression to a scalar or to the elements of an array."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from ... import ir
from . import arithmetic, calls, datatypes, strings, variables
from .context import Context, table
from .escapes import unescaped
from .scopes import ScopingUnit, TypeSpec
from .terms import ABSENT, Term, parse_term
from .values import (
    LONGEST_TABLE,
    ONE,
    TEXT,
    Elements,
    Indices,
    Value,
    add,
    literal,
    stored,
    subtract,
    trips,
)

_BITS = re.compile(r"""([bozx]?)['"]([0-9a-f]+)['"]([bozx]?)""")
_RADIXES = {"b": 2, "o": 8, "z": 16, "x": 16}


def value(cx: Context, term: Term) -> Value:
    match term.kind:
        case "name":
            return variables.value_of(cx, cx.scope.variable(term.text, term.pos), term)
        case "number" | "logical":
            return replace(_number(cx, term), pos=term.pos)
        case "string":
            return literal(unescaped(term.text, cx.program.request.flags), term.pos)
        case "parentheses":
            return cx.elementwise(_as_value, value(cx, term.args[0]))
        case "complex":
            parts = [scalar(cx, part) for part in term.args]
            real = arithmetic.common_type(
                datatypes.scalar_type(cx, "real"), *(p.type for p in parts)
            )
            cast = (arithmetic.cast(part, real) for part in parts)
            return arithmetic.function("complex", ir.Scalar("complex", 2 * real.size), *cast)
        case "operator" if term.text in ("==", "/=", "<", "<=", ">", ">="):
            sides = [strings.padded(cx, side) for side in term.args]
            known = strings.compared_by_host(cx, term.text, sides)
            return known or operate(cx, term.text, [value(cx, side) for side in sides])
        case "operator" if term.text == "//":
            texts = [value(cx, operand) for operand in term.args]
            if all(arithmetic.family(part.type) == "character" for part in texts):
                return cx.elementwise(partial(strings.joined, cx), *texts)
            return operate(cx, "//", texts)
        case "operator":
            return operate(cx, term.text, [value(cx, operand) for operand in term.args])
        case "part":
            return _part(cx, value(cx, term.args[0]), term.text, ())
        case "apply":
            return _apply(cx, term)
        case "list":
            return _constructor(cx, term)
    raise cx.refuse(f"Device code cannot use `{term.text or term.kind}` here.")


def as_scalar(cx: Context, result: Value) -> ir.Expr:
    if isinstance(result, Elements):
        raise cx.invalid("An array stands where one value is needed.")
    return result


def scalar(cx: Context, term: Term) -> ir.Expr:
    return as_scalar(cx, value(cx, term))


def integer(cx: Context, term: Term) -> ir.Expr:
    return _as_integer(cx, scalar(cx, term))


def _as_integer(cx: Context, result: ir.Expr) -> ir.Expr:
    """gfortran accepts a real subscript, and so do we."""
    return result if result.type in (ir.INT, ir.LONG) else arithmetic.convert(cx, result, ir.INT)


def _as_value(expr: ir.Expr) -> ir.Expr:
    """`(x)` is not the variable `x`: as an argument, it is a copy."""
    return ir.Cast(expr, type=expr.type, pos=expr.pos) if ir.is_designator(expr) else expr


def is_bits(term: Term) -> bool:
    return term.kind == "number" and _BITS.fullmatch(term.name) is not None


def _number(cx: Context, term: Term) -> ir.Expr:
    text = term.name
    if radix := _BITS.fullmatch(text):
        bits = int(radix[2], _RADIXES[radix[1] or radix[3]])
        return arithmetic.constant(bits, ir.INT if bits < 2**31 else ir.LONG)
    digits, _, suffix = text.partition("_")
    kind = None
    if suffix:
        named = Term("number" if suffix.isdigit() else "name", suffix, (), term.pos)
        kind = ir.constant_of(scalar(cx, named))
    if term.kind == "logical":
        return ir.Const(int(digits == ".true."), type=datatypes.scalar_type(cx, "logical", kind))
    if digits.isdigit():
        return arithmetic.constant(int(digits), datatypes.scalar_type(cx, "integer", kind))
    base = "double" if "d" in digits else "real"
    type = datatypes.scalar_type(cx, base, 16 if "q" in digits else kind)
    read = Fraction if type == ir.LONG_DOUBLE else float
    return arithmetic.constant(read(digits.replace("d", "e")), type)


def operate(cx: Context, op: str, operands: Sequence[Value]) -> Value:
    if arithmetic.applies(op, *(operand.type for operand in operands)):
        if len(operands) == 1:
            return cx.elementwise(partial(arithmetic.unary, op), *operands)
        return cx.elementwise(partial(arithmetic.binary, cx, op), *operands)
    result = calls.defined_operation(cx, op, operands)
    if result is None:
        raise cx.invalid(f"`{op}` is not defined for these types.")
    return result


def _apply(cx: Context, term: Term) -> Value:
    base, args = term.args[0], term.args[1:]
    if base.kind == "part":
        if not calls.is_bound(cx, owner := value(cx, base.args[0]), base.text):
            return _part(cx, owner, base.text, args)
        return calls.call_bound(cx, base, owner, args)
    if base.kind == "name":
        symbol = cx.scope.find(base.text)
        is_data = symbol and (symbol.dims or symbol.value is not None)
        if not is_data and not any(arg.kind == "range" for arg in args):
            return calls.call_named(cx, base, args, is_function=True)
    owner = value(cx, base)
    if base.kind == "apply" and args:  # a substring of each element
        return cx.elementwise(lambda one: as_scalar(cx, subscript(cx, one, args)), owner)
    return subscript(cx, owner, args)


def _part(cx: Context, owner: Value, name: str, subscripts: Sequence[Term]) -> Value:
    def select(one: ir.Expr) -> Value:
        part = component(cx, one, name)
        return subscript(cx, part, subscripts) if subscripts else part

    if isinstance(owner, Elements):
        return cx.elementwise(lambda one: as_scalar(cx, select(one)), owner)
    return select(owner)


def component(cx: Context, owner: ir.Expr, name: str) -> Value:
    if ir.is_complex(owner.type) and name in ("re", "im"):
        return arithmetic.part(owner, name)
    for definition in datatypes.ancestry(cx, owner.type):
        assert isinstance(owner.type, ir.Struct)
        own = name in definition.symbols or name == definition.extends
        field = ir.field_of(owner.type, name if own else definition.extends)
        if field is None:
            break
        member: ir.Expr = ir.Member(owner, field.name, type=field.type, pos=owner.pos)
        if isinstance(owner, ir.Aggregate):
            member = owner.items[owner.type.fields.index(field)]
        if not own:
            owner = member
        elif isinstance(member, ir.Aggregate) and isinstance(array := member.type, ir.Array):
            shape = [dim.extent or ONE for dim in array.dims]
            given = table(cx, name, array.element, member.items, shape)
            return replace(given, starts=tuple(dim.lower for dim in array.dims), named=True)
        else:
            symbol = definition.symbols.get(name)
            return stored(member, dense=bool(symbol and symbol.is_contiguous))
    raise cx.refuse(f"Device code cannot use the component `{name}`.", name)


def bounds(cx: Context, span: Term, first: ir.Expr = ONE, last: ir.Expr = ONE) -> Indices:
    """The first value, last value and step of a range, with defaults for the first two."""
    defaults = (first, last, ONE)
    return [
        cx.once(integer(cx, term)) if term else default
        for term, default in zip(span.args, defaults, strict=True)
    ]


def subscript(cx: Context, array: Value, terms: Sequence[Term]) -> Value:
    if not isinstance(array, Elements):
        if arithmetic.family(array.type) == "character" and terms and terms[0].kind == "range":
            length = ir.integer(arithmetic.text_length(array))
            return strings.substring(cx, array, *bounds(cx, terms[0], ONE, length)[:2])
        raise cx.invalid("Only an array can have subscripts.")
    if len(terms) != array.rank:
        raise cx.invalid(f"This array has rank {array.rank}, but {len(terms)} subscripts.")
    picks: list[Value] = []  # for each dimension, its subscript or its subscripts
    steps: dict[int, ir.Expr] = {}
    for d, term in enumerate(terms):
        if term.kind == "range":
            lower = array.lowers[d]
            first, last, step = bounds(cx, term, lower, subtract(add(lower, array.shape[d]), ONE))
            picks.append(sequence(first, last, step))
            steps[d] = step
        else:
            picks.append(cx.elementwise(partial(_as_integer, cx), value(cx, term)))
    spans = [pick for pick in picks if isinstance(pick, Elements)]
    if spans or cx.freezing:
        picks = [p if isinstance(p, Elements) else cx.once(p) for p in picks]
    whole, lowers = array.whole, array.lowers

    def at(offsets: Indices) -> ir.Expr:
        rest = iter(offsets)
        chosen = tuple(p.at([next(rest)]) if isinstance(p, Elements) else p for p in picks)
        if whole:
            return ir.Index(whole, chosen, type=array.type, pos=whole.pos)
        return array.at(list(map(subtract, chosen, lowers)))

    if not spans:
        return at(())
    section = Elements(
        array.type,
        tuple(span.shape[0] for span in spans),
        at,
        tuple(span.starts[0] if span.starts else ONE for span in spans),
    )
    if len(steps) < len(spans) or not array.strides:
        return section
    strides = tuple(ir.binary("*", array.strides[d], step) for d, step in steps.items())
    leading = list(steps) == list(range(len(steps))) and set(steps.values()) == {ONE}
    full = all(not any(terms[d].args[:2]) for d in list(steps)[:-1])
    contiguous = (array.contiguous if full else None) if leading else False
    return replace(section, strides=strides, contiguous=contiguous)


def sequence(first: ir.Expr, last: ir.Expr, step: ir.Expr) -> Elements:
    return Elements(
        ir.promoted(first.type, last.type),
        (trips(first, last, step),),
        lambda at: add(first, ir.binary("*", at[0], step)),
        (first,) if step == ONE else (),
    )


def _constructor(cx: Context, term: Term) -> Value:
    scope = cx.scope
    match term.args:
        case (Term("repeat", name, (span, item)),) if item.kind != "repeat" and not term.text:
            # `[(f(i), i = 1, n)]` needs no storage, whatever its length.
            def one(index: ir.Expr) -> Value:
                with cx.inside(scope), cx.naming({name: index}):
                    result = value(cx, item)
                return result if isinstance(result, Elements) else strings.stored_form(cx, result)

            indices = sequence(*bounds(cx, span))
            with cx.nested():
                sample = one(ir.ref(ir.Var(name, indices.type)))
            if not isinstance(sample, Elements):
                return cx.elementwise(lambda index: as_scalar(cx, one(index)), indices)
    items = list(listed(cx, term.args))
    type = arithmetic.in_memory(items[0].type) if items else ir.INT
    if term.text:
        type = datatypes.type_of(cx, _named_type(cx.scope, term))
    elif type == TEXT:
        type = arithmetic.character(arithmetic.text_length(items[0]))
    items = [arithmetic.convert(cx, item, type) for item in items]
    return table(cx, "list", type, items, [ir.integer(len(items))])


def _named_type(scope: ScopingUnit, term: Term) -> TypeSpec:
    named = parse_term(term.name.replace("precision", "").strip(), term.pos)
    base = named.root().name
    if scope.find_type(base):
        return TypeSpec("type", scope, name=base)
    given = named.args[1] if named.args[1:] else ABSENT
    given = given.args[0] if given.kind == "keyword" else given
    if base == "character":
        return TypeSpec(base, scope, term.text, length=given)
    return TypeSpec(base, scope, term.text, kind=given)


def listed(cx: Context, terms: Sequence[Term]) -> Iterator[ir.Expr]:
    for term in terms:
        result = sequence(*bounds(cx, term.args[0])) if term.kind == "repeat" else value(cx, term)
        items = result.items() if isinstance(result, Elements) else [result]
        if items is None:
            raise cx.refuse(
                "In device code, an array constructor of several parts needs a constant length of "
                f"at most {LONGEST_TABLE}. Assign each part to its section."
            )
        for item in items:
            if term.kind == "repeat":
                with cx.naming({term.text: item}):
                    inner = list(listed(cx, term.args[1:]))
                yield from inner
            else:
                yield item
