"""Calls: which procedure a name means, and the value that it gives."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError
from ...ir.intrinsics import PLACES
from ..cfamily import library
from . import arguments, datatypes, expressions, intrinsics, variables
from .arithmetic import convert, family, in_memory, length_of, text_length
from .context import Context, Frame
from .overlap import conflicts
from .scopes import ScopingUnit, Symbol, spec_of
from .terms import Term
from .values import ONE, Elements, Value, element, rank_of

Actuals = Sequence[tuple[str, Value]]  # each with its keyword, or ""
_HOST_MODULES = ("openacc", "openacc_data", "acc_openacc_routines", "nvtx")
_NOTHING = ir.Const(0, type=ir.VOID)  # the value of a subroutine call


def actuals_of(cx: Context, args: Sequence[Term]) -> Actuals:
    return [
        (arg.text, expressions.value(cx, arg.args[0]))
        if arg.kind == "keyword"
        else ("", expressions.value(cx, arg))
        for arg in args
    ]


def call_named(cx: Context, callee: Term, args: Sequence[Term], is_function: bool) -> Value:
    name, symbol = callee.name, cx.scope.find(callee.text)
    if symbol and symbol.has("intrinsic"):  # `use` may have renamed it
        name = symbol.name.lower()
    if symbol and symbol.formals is not None:
        values: dict[str, Value] = {}
        for formal, arg in zip(symbol.formals, args, strict=False):
            value, declared = cx.once(expressions.scalar(cx, arg)), symbol.scope.find(formal)
            if declared and family(value.type) == "character":
                value = convert(cx, value, datatypes.element_type(cx, declared))
            values[formal] = value
        with cx.inside(symbol.scope), cx.naming(values):
            defined = expressions.scalar(cx, symbol.init)
        return convert(cx, defined, datatypes.element_type(cx, symbol))
    if symbol and symbol.has("dummy", "pointer"):
        raise _indirect(cx, name)
    if symbol and (
        symbol.has("entry") or any(symbol.scope.has(each, "entry") for each in symbol.specifics)
    ):
        raise cx.refuse(f"Device code cannot call `{name}`, which is an `entry`.", name)
    if name == "acc_on_device" and len(args) == 1:
        kind = expressions.as_scalar(cx, actuals_of(cx, args)[0][1])
        return ir.Intrinsic("on_device", (kind,), type=ir.BOOL, pos=callee.pos)
    if name in (*PLACES, "omp_is_initial_device") and not (symbol and symbol.procedure):
        known = library.call(name, (), callee.pos)
        assert known
        return known if name in PLACES else ir.cast(known, ir.BOOL)
    if symbol and symbol.scope.kind == "module" and symbol.scope.name.lower() in _HOST_MODULES:
        raise cx.refuse(f"`{name}` runs only on the host. Call it outside the region.", name)
    if symbol and symbol.specifics:
        if (result := _generic(cx, specifics(cx.scope, name), actuals_of(cx, args))) is not None:
            return result
    elif symbol and symbol.procedure:
        return call(cx, symbol.procedure, actuals_of(cx, args))
    if definition := cx.scope.find_type(name):
        return _structure(cx, definition, actuals_of(cx, args))
    if not (symbol and symbol.has("external")) and intrinsics.exists(name, is_function):
        if is_function:
            return intrinsics.call(cx, name, args)
        intrinsics.call_subroutine(cx, name, args)
        return _NOTHING
    if symbol and symbol.specifics:
        raise cx.invalid(f"No procedure of the generic `{name}` takes these arguments.")
    if procedure := cx.program.externals.get(name):
        return call(cx, procedure, actuals_of(cx, args))
    is_own = symbol is not None and not symbol.has("intrinsic")
    if not is_own and (intrinsics.is_for_host(name) or cx.scope.unknown_module(name)):
        message = f"`{name}` has no device version. Call it outside the region."
        raise cx.refuse(message, name)
    type: ir.Type = ir.VOID
    if is_function:
        type = datatypes.element_type(cx, symbol or Symbol(name, callee.pos, cx.scope))
    return _call_unknown(cx, f"{name}_", type, actuals_of(cx, args))


def _indirect(cx: Context, name: str) -> BuildError:
    message = f"Device code cannot call `{name}`: which procedure it is, only the run can tell."
    return cx.refuse(message, name)


def _call_unknown(cx: Context, link_name: str, type: ir.Type, actuals: Actuals) -> ir.Expr:
    """Call a procedure that has no interface. Each argument is passed as it looks."""
    after: list[ir.Stmt] = []
    args = [
        arguments.first_of(cx, actual, True, after)
        if isinstance(actual, Elements)
        else arguments.stable(actual)
        for _, actual in actuals
    ]
    return _finish(cx, ir.Call(link_name, tuple(args), type=type, pos=cx.pos), after)


def specifics(scope: ScopingUnit, name: str) -> list[ScopingUnit]:
    found = (
        next(filter(None, (symbol.procedure for symbol in generic.scope.all_named(specific))), None)
        for generic in scope.all_named(name)
        for specific in generic.specifics
    )
    return list(filter(None, found))


def _chosen(cx: Context, procedures: Sequence[ScopingUnit], actuals: Actuals) -> ScopingUnit | None:
    """The one whose arguments fit in type, kind and rank; an elemental one comes last."""
    fitting = {
        procedure: [dummy.has("pointer") for dummy in paired if dummy.is_deferred]
        for procedure in sorted(procedures, key=lambda p: "elemental" in p.prefixes)
        if (paired := _paired(procedure, actuals)) is not None
        and all(_fits(cx, dummy, actual) for dummy, actual in paired.items())
    }
    if len({tuple(pointers) for pointers in fitting.values() if pointers}) > 1:
        names = " or ".join(f"`{procedure.name}`" for procedure in fitting)
        raise cx.refuse(f"Device code cannot choose by `pointer` or `allocatable`. Call {names}.")
    return next(iter(fitting), None)


def _generic(cx: Context, procedures: Sequence[ScopingUnit], actuals: Actuals) -> Value | None:
    procedure = _chosen(cx, procedures, actuals)
    return call(cx, procedure, actuals) if procedure else None


def _fits(cx: Context, dummy: Symbol, actual: Value) -> bool:
    if rank_of(actual) != len(dummy.dims) and "elemental" not in dummy.scope.prefixes:
        return False
    spec = spec_of(dummy)
    if spec.base == "character" or family(actual.type) == "character":
        return spec.base == family(actual.type)
    if spec.base == "class":
        return spec.scope.find_type(spec.name) in datatypes.ancestry(cx, actual.type)
    return datatypes.known_type(cx, dummy) == in_memory(actual.type)


def _paired(procedure: ScopingUnit, actuals: Actuals) -> dict[Symbol, Value] | None:
    by_name = {dummy.name.lower(): dummy for dummy in procedure.dummies}
    names = [keyword or name for (keyword, _), name in zip(actuals, by_name, strict=False)]
    if len(names) < len(actuals) or not set(names) <= set(by_name):
        return None
    paired = {by_name[name]: actual for name, (_, actual) in zip(names, actuals, strict=True)}
    return paired if all(d in paired or d.has("optional") for d in procedure.dummies) else None


def _operation(cx: Context, op: str, operands: Sequence[Value]) -> ScopingUnit | None:
    """A user's operator, or with "=" a user's assignment."""
    bound = {p: operand for operand in operands for p, _ in _bindings(cx, operand, op)}
    procedure = _chosen(cx, [*specifics(cx.scope, op), *bound], [("", o) for o in operands])
    if procedure in bound:
        _require_static(cx, bound[procedure], op)
    return procedure


def is_defined(cx: Context, op: str, operands: Sequence[Value]) -> bool:
    return _operation(cx, op, operands) is not None


def defined_operation(cx: Context, op: str, operands: Sequence[Value]) -> Value | None:
    procedure = _operation(cx, op, operands)
    return call(cx, procedure, [("", operand) for operand in operands]) if procedure else None


def _bindings(cx: Context, owner: Value, name: str) -> list[tuple[ScopingUnit, str | None]]:
    return bindings_of(cx.program.definitions.get(owner.type), name)


def bindings_of(type: ScopingUnit | None, name: str) -> list[tuple[ScopingUnit, str | None]]:
    """List each procedure that is bound to a type as `name`, with the dummy for the object."""
    types = list(datatypes.lineage(type))
    found = []
    for specific in [n for t in types for n in t.generics.get(name, ())] or [name]:
        if definition := next((t for t in types if specific in t.bindings), None):
            target, passed = definition.bindings[specific]
            symbol = definition.unit.find(target)
            found += [(symbol.procedure, passed)] if symbol and symbol.procedure else []
    return found


def is_bound(cx: Context, owner: Value, name: str) -> bool:
    types = datatypes.ancestry(cx, owner.type)
    return any(name in definition.bindings or name in definition.generics for definition in types)


def symbol_of(cx: Context, value: Value) -> Symbol | None:
    """The variable or component that `value` is, or is an element or section of."""
    place = cx.sample(value)
    while isinstance(place, ir.Index | ir.Cast):
        place = place.base if isinstance(place, ir.Index) else place.operand
    if isinstance(place, ir.Member) and (definition := cx.program.definitions.get(place.base.type)):
        return definition.symbols.get(place.name)
    return cx.program.symbols.get(place.var) if isinstance(place, ir.Ref) else None


def _require_static(cx: Context, owner: Value, name: str) -> None:
    types = datatypes.ancestry(cx, owner.type)
    meant = {n for t in types for n in t.generics.get(name, ())} or {name}
    symbol = symbol_of(cx, owner)
    if symbol and symbol.is_polymorphic and meant.difference(*(t.sealed for t in types)):
        raise cx.refuse(
            f"`{symbol.name}` is polymorphic, so only the run can tell which `{name}` this "
            "is. In device code, call the procedure by its own name, or make it `non_overridable`.",
            symbol.name,
        )


def call_bound(cx: Context, callee: Term, owner: Value, args: Sequence[Term]) -> Value:
    if not is_bound(cx, owner, callee.text):
        raise _indirect(cx, callee.text)
    _require_static(cx, owner, callee.text)
    given = actuals_of(cx, args)
    for procedure, passed in _bindings(cx, owner, callee.text):
        actuals = list(given)
        if passed is not None:
            names = [dummy.name.lower() for dummy in procedure.dummies]
            actuals.insert(names.index(passed) if passed in names else 0, (passed, owner))
        if (result := _generic(cx, [procedure], actuals)) is not None:
            return result
    raise cx.invalid(f"No procedure bound to `{callee.text}` takes these arguments.")


def _structure(cx: Context, definition: ScopingUnit, actuals: Actuals) -> ir.Expr:
    types = list(datatypes.lineage(definition))[::-1]
    names = [name for scope in types for name in scope.symbols]
    given = {key or name: actual for (key, actual), name in zip(actuals, names, strict=False)}
    items: list[ir.Expr] = []
    for scope in types:
        struct = datatypes.struct_of(cx, scope)
        for field in struct.fields[len(items) :]:
            symbol = scope.symbols[field.name]
            if symbol.is_deferred or not (field.name in given or symbol.init):
                raise cx.refuse(f"Device code cannot construct the component `{field.name}`.")
            part = given.get(field.name) or variables.initial_value(cx, symbol)
            items.append(_field_value(cx, part, field.type))
        items = [ir.Aggregate(tuple(items), type=struct, pos=cx.pos)]
    return items[0]


def _field_value(cx: Context, part: Value, type: ir.Type) -> ir.Expr:
    if not isinstance(type, ir.Array):
        return convert(cx, expressions.as_scalar(cx, part), type)
    count = ir.constant_of(ir.length_of(type)) or 0
    items = part.items() if isinstance(part, Elements) else [cx.once(part)] * count
    if items is None:
        raise cx.refuse("In device code, a constructed component needs an array of constant size.")
    return ir.Aggregate(tuple(convert(cx, item, type.element) for item in items), type=type)


def call(cx: Context, procedure: ScopingUnit, actuals: Actuals) -> Value:
    paired = _paired(procedure, actuals)
    if paired is None:
        raise cx.invalid(f"These arguments do not match those of `{procedure.name}`.")
    result = procedure.result
    with _lengths_from(cx, paired, procedure):
        link_name = cx.program.require(procedure, cx.frame)
        type = datatypes.element_type(cx, result) if result and not result.dims else ir.VOID
        array = _result_array(cx, result, paired) if result and result.dims else None

    def one_call(*values: Value) -> ir.Expr:
        given = dict(zip(paired, values, strict=True))
        after: list[ir.Stmt] = []
        with _lengths_from(cx, paired, procedure):
            args = [
                *hidden,
                *(arguments.passed(cx, d, given.get(d), after) for d in procedure.dummies),
            ]
        return _finish(cx, ir.Call(link_name, tuple(args), type=type, pos=cx.pos), after)

    hidden: list[ir.Expr] = []
    arrays = [value for value in paired.values() if isinstance(value, Elements)]
    if result and array:
        hidden.append(array.view(datatypes.view_type(array.type, result), array.lowers))
        one_call(*paired.values())
        return replace(array, named=False, whole=None)
    if "elemental" not in procedure.prefixes or not arrays:
        return one_call(*paired.values())
    if result:
        return cx.elementwise(one_call, *paired.values())
    places = [cx.sample(v) for d, v in paired.items() if not d.has("intent(in)", "value")]
    for dummy, value in paired.items():  # an expression is evaluated before any element changes
        if isinstance(value, Elements) and not ir.is_designator(sample := cx.sample(value)):
            if any(ir.is_designator(p) and conflicts(cx, p, [sample], None) for p in places):
                paired[dummy] = cx.copy_of(value)
    with cx.over(
        arrays[0], f"elemental `{procedure.name}`", "impure" not in procedure.prefixes
    ) as at:
        return one_call(*(element(value, at) for value in paired.values()))


@contextmanager
def _lengths_from(
    cx: Context, paired: dict[Symbol, Value], procedure: ScopingUnit
) -> Iterator[None]:
    """A `character(*)` argument is as long as the actual one, if its procedure is in this file."""
    program, outer = cx.program, cx.program.lengths
    body = program.bodies.get(program.link_name(procedure))
    program.lengths = dict(outer)
    for dummy, own in zip(procedure.dummies, body.dummies if body else (), strict=False):
        if dummy.has_assumed_length:
            actual = paired.get(dummy, ONE)
            length = length_of(actual.type) if isinstance(actual, Elements) else text_length(actual)
            if dummy in paired and not length:
                raise cx.refuse(f"Device code cannot pass an empty string as `{dummy.name}`.")
            program.lengths[dummy] = program.lengths[own] = length or 1
    try:
        yield
    finally:
        program.lengths = outer


def _result_array(cx: Context, result: Symbol, paired: dict[Symbol, Value]) -> Elements:
    if result.is_deferred:
        raise cx.refuse(f"In device code, the result of `{result.scope.name}` needs a shape.")
    texts, cx.texts = cx.texts, {}
    with cx.inside(result.scope, Frame(result.scope, cx.frame, dict(paired))):
        lowers, shape = datatypes.declared_bounds(cx, result)
    cx.texts = texts
    return cx.temporary(datatypes.element_type(cx, result), shape, lowers)


def _finish(cx: Context, call: ir.Call, after: Sequence[ir.Stmt]) -> ir.Expr:
    if call.type == ir.VOID:
        cx.emit(ir.Eval(call, pos=cx.pos), *after)
        return _NOTHING
    result = cx.hold(call, "result") if after else call
    cx.emit(*after)
    return result
