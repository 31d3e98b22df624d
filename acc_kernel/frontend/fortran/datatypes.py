"""The IR types of Fortran's declarations, in gfortran's layout."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ... import ir
from ...diagnostics import BuildError, refuse
from . import expressions
from .arithmetic import character, length_of, text_length
from .context import Context
from .scopes import ScopingUnit, Symbol, TypeSpec, spec_of
from .terms import Term
from .values import ONE, Elements, Indices, trips

LONG_DOUBLE_KIND = 10 if ir.IS_X86 else 16
_SIZES = {4: 4, 8: 8, LONG_DOUBLE_KIND: 16}  # of the real kinds


def default_kind(cx: Context, base: str) -> int:
    flags = cx.program.request.flags
    if base in ("integer", "logical"):
        return 8 if "-fdefault-integer-8" in flags else 4
    # Of several, gfortran obeys the narrowest, whatever their order.
    real = next((kind for kind in (8, 10, 16) if f"-fdefault-real-{kind}" in flags), 4)
    if base.startswith("double"):
        return 8 if real == 4 or "-fdefault-double-8" in flags else 16
    return real


def scalar_type(cx: Context, base: str, kind: int | None = None) -> ir.Scalar:
    kind = default_kind(cx, base) if kind is None else kind
    base = {"double": "real", "doublecomplex": "complex"}.get(base, base)
    if base in ("integer", "logical") and kind in (1, 2, 4, 8):
        return ir.Scalar("int" if base == "integer" else "logical", kind)
    if base in ("real", "complex") and kind in _SIZES:
        size = _SIZES[kind] * (2 if base == "complex" else 1)
        return ir.Scalar("float" if base == "real" else "complex", size)
    raise cx.refuse(f"The device has no `{base}({kind})`. Use kind 4 or 8.")


def kind_of(type: ir.Type) -> int:
    size = ir.align_of(type) if isinstance(type, ir.Scalar) else 1
    return 4 if type == ir.BOOL else LONG_DOUBLE_KIND if size == 16 else size


def integer_constant(cx: Context, term: Term, scope: ScopingUnit) -> int | None:
    try:
        value = expressions.value(cx.aside(scope), term)
    except BuildError:
        return None
    return None if isinstance(value, Elements) else ir.constant_of(value)


def type_of(cx: Context, spec: TypeSpec, name: str = "") -> ir.Type:
    if spec.base in ("type", "class"):
        definition = spec.scope.find_type(spec.name)
        if definition is None:
            raise cx.refuse(f"Device code cannot use `{name}`: its type is not known.", name)
        return struct_of(cx, definition)
    if spec.base == "procedure":
        raise cx.refuse(f"Device code cannot use the procedure pointer `{name}`.", name)
    if spec.base == "character":
        length = integer_constant(cx, spec.length, spec.scope) if spec.length else 1
        if not length or length < 0:
            raise cx.refuse(f"Device code needs a constant length for the string `{name}`.", name)
        if spec.kind and integer_constant(cx, spec.kind, spec.scope) == 4:
            raise cx.refuse(f"Device code cannot use `{name}`, a string of kind 4.", name)
        return character(length)
    kind = spec.bytes // (2 if spec.base == "complex" else 1) or None
    if spec.kind:
        kind = ir.constant_of(expressions.scalar(cx.aside(spec.scope), spec.kind))
        if kind is None:
            raise cx.refuse(f"The kind in `{spec.text}` could not be worked out.", name)
    return scalar_type(cx, spec.base, kind)


def element_type(cx: Context, symbol: Symbol) -> ir.Type:
    spec = spec_of(symbol)
    if symbol in cx.program.lengths:
        return character(cx.program.lengths[symbol])
    if symbol.has_assumed_length and symbol.has("parameter"):
        value = expressions.value(cx.aside(symbol.scope), symbol.init)
        return character(
            text_length(value) if isinstance(value, ir.Expr) else length_of(value.type) or 1
        )
    return type_of(cx, spec, symbol.name)


def known_type(cx: Context, symbol: Symbol) -> ir.Type | None:
    try:
        return element_type(cx, symbol)
    except BuildError:
        return None


def bound_terms(dim: Term) -> tuple[Term, Term]:
    """The lower and upper bound of a declared dimension."""
    return (dim.args[0], dim.args[1]) if dim.kind == "range" else (Term("absent"), dim)


def constant_lowers(cx: Context, symbol: Symbol) -> list[int | None]:
    if symbol.is_deferred or symbol.has("associated"):
        return [None] * len(symbol.dims)
    lowers = (bound_terms(dim)[0] for dim in symbol.dims)
    return [integer_constant(cx, lower, symbol.scope) if lower else 1 for lower in lowers]


def declared_bounds(cx: Context, symbol: Symbol) -> tuple[Indices, Indices]:
    return bounds_of(cx, symbol.dims)


def bounds_of(cx: Context, dims: Iterable[Term]) -> tuple[Indices, Indices]:
    """The lower bounds and extents as they are now. An extent that is not declared is -1."""
    lowers, extents = [], []
    for lower, upper in map(bound_terms, dims):
        lowers.append(cx.hold(expressions.integer(cx, lower), "lower") if lower else ONE)
        if upper and upper.kind != "*":
            extents.append(trips(lowers[-1], expressions.integer(cx, upper), ONE))
        else:
            extents.append(ir.integer(-1))
    return lowers, extents


def view_type(element: ir.Type, symbol: Symbol, descriptor: bool = False) -> ir.View:
    if symbol.dims[0].kind == "..":
        raise refuse(symbol.pos, f"Device code cannot use `{symbol.name}`, of assumed rank.")
    aliased = symbol.has("pointer", "target")
    return ir.View(element, len(symbol.dims), symbol.is_contiguous, aliased, descriptor)


def storage_type(cx: Context, symbol: Symbol, descriptor: bool = False) -> ir.Type:
    """An array whose bounds are constants is an `Array`; any other is a view."""
    element = element_type(cx, symbol)
    if not symbol.dims:
        return ir.Pointer(element, not symbol.has("pointer")) if symbol.is_deferred else element
    dims = []
    for lower, dim in zip(constant_lowers(cx, symbol), symbol.dims, strict=True):
        upper = bound_terms(dim)[1]
        last = integer_constant(cx, upper, symbol.scope) if upper else None
        if lower is None or last is None or symbol.is_polymorphic:
            return view_type(element, symbol, descriptor)
        dims.append(ir.Dim(ir.integer(lower), ir.integer(max(last - lower + 1, 0))))
    return ir.Array(element, tuple(dims))


def struct_of(cx: Context, definition: ScopingUnit) -> ir.Struct:
    """What its pointers lead to may contain it, so their types wait until its size is known."""
    if definition.struct:
        return definition.struct
    struct = ir.Struct(f"{definition.unit.name.lower()}_{definition.name}")
    program, is_outermost = cx.program, not cx.program.unfinished
    program.unfinished.append(definition)
    try:
        struct.fields, struct.size, struct.align = lay_out(_members(cx, definition, False))
        definition.struct, program.definitions[struct] = struct, definition
    finally:
        if is_outermost:
            for waiting in program.unfinished:  # which grows meanwhile
                if waiting.struct:
                    waiting.struct.fields = lay_out(_members(cx, waiting, True))[0]
            program.unfinished.clear()
    return struct


# Its name, its type if the device can use it, its size and its alignment.
Member = tuple[str, ir.Type | None, int, int]


def member(name: str, type: ir.Type) -> Member:
    return name, type, ir.bytes_in(type) or 0, ir.align_of(type)


def _members(cx: Context, definition: ScopingUnit, with_pointers: bool) -> Iterator[Member]:
    if parent := parent_of(definition):
        yield member(definition.extends, struct_of(cx, parent))
    elif definition.extends:
        raise cx.refuse(f"The type `{definition.extends}` is not known to device code.")
    lengths = 0
    for name, symbol in definition.symbols.items():
        spec = spec_of(symbol)
        if not symbol.is_deferred:
            type = storage_type(cx, symbol)
            if isinstance(type, ir.View):
                raise cx.refuse(f"The bounds of the component `{name}` could not be worked out.")
            yield member(name, type)
            continue
        held = ir.View(ir.VOID, len(symbol.dims), descriptor=True) if symbol.dims else ir.LONG
        size = ir.bytes_in(held) or 0
        if symbol.is_polymorphic:  # its address or descriptor comes first, then its type
            size += 16 if spec.name == "*" else 8
        lengths += spec.length.kind == ":"
        try:
            is_usable = with_pointers and not (symbol.is_polymorphic and symbol.dims)
            yield name, storage_type(cx, symbol, descriptor=True) if is_usable else None, size, 8
        except BuildError:
            yield name, None, size, 8
    yield "", None, 8 * lengths, 8 if lengths else 1  # gfortran keeps deferred lengths at the end


def lay_out(members: Iterable[Member]) -> tuple[tuple[ir.Field, ...], int, int]:
    """The fields, the size and the alignment, by C's rules."""
    fields, offset, widest = [], 0, 1
    for name, type, size, align in members:
        offset += -offset % align
        if type:
            fields.append(ir.Field(name, type, offset))
        offset, widest = offset + size, max(widest, align)
    return tuple(fields), offset + -offset % widest, widest


def parent_of(definition: ScopingUnit) -> ScopingUnit | None:
    return definition.find_type(definition.extends) if definition.extends else None


def lineage(definition: ScopingUnit | None) -> Iterator[ScopingUnit]:
    """A derived type, then those that it extends."""
    while definition:
        yield definition
        definition = parent_of(definition)


def ancestry(cx: Context, type: ir.Type) -> list[ScopingUnit]:
    """The lineage of a lowered type. An intrinsic type has none."""
    return list(lineage(cx.program.definitions.get(type)))


def components_within(cx: Context, type: ir.Type) -> Iterator[Symbol]:
    """The components at any depth, short of what pointers and allocatables lead to."""
    for definition in ancestry(cx, type):
        for symbol in definition.symbols.values():
            yield symbol
            if not symbol.is_deferred:
                yield from components_within(cx, element_type(cx, symbol))


def owns_memory(cx: Context, type: ir.Type) -> bool:
    return any(symbol.has("allocatable") for symbol in components_within(cx, type))


def refuse_finalised(cx: Context, type: ir.Type) -> None:
    """Where a value of this type would end, or be overwritten."""
    held = (element_type(cx, s) for s in components_within(cx, type) if not s.is_deferred)
    for each in (type, *held):
        for definition in ancestry(cx, each):
            if definition.has_final:
                name = definition.name
                raise cx.refuse(f"Device code cannot call the `final` procedure of `{name}`.")
