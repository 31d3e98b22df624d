"""Lower the functions that device code calls, and those that a `routine` directive names."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ... import ir
from ...diagnostics import BuildError, Pos, refuse
from ...ir.directives import Clause, Directive
from ..cfamily import operators as ops
from ..cfamily import refusals
from ..cfamily.regions import used_variables
from ..cfamily.statements import zero_of
from . import clang, lambdas, members, objects, statements, types, variables
from .clang import Cursor, K, Type
from .context import File, Frame, Path


def has_object(function: Cursor) -> bool:
    if function.kind not in (K.CXX_METHOD, K.CONVERSION_FUNCTION) or function.is_static_method():
        return False
    return not lambdas.is_lambda(function) or bool(list(function.semantic_parent.type.get_fields()))


def directive_of(function: Cursor, file: File) -> Directive | None:
    while function is not None:
        if directive := file.routines.get(function.canonical):
            return directive
        function = function.specialized_template
    return None


def result_of(function: Cursor, frame: Frame, pos: Pos) -> ir.Type:
    type = function.semantic_parent.type if function.kind == K.CONSTRUCTOR else function.result_type
    return types.lower(frame.file, type, pos)


def _sequential(pos: Pos) -> Directive:
    """Make a `routine seq` for a function on which nobody could, or would, write one."""
    return Directive("routine", pos, "routine seq", (Clause("seq", pos),))


def require(function: Cursor, caller: Frame, pos: Pos) -> str:
    """The name under which device code calls a function, which is lowered if it is defined here."""
    file = caller.file
    directive = directive_of(function, file)
    function = file.binds.get(function.canonical, function)
    if isinstance(function, str):
        return function
    name, definition = file.link_name(function), function.get_definition()
    if name in file.started:
        return name
    if definition is None and not function.is_users:
        raise refusals.host_only(clang.qualified_name(function), pos)
    file.started.add(name)
    if definition is not None:
        try:
            directive = directive_of(function, file) or directive
            frame = Frame(file, pos, portable=True)
            file.unit.routines[name] = replace(
                _for_caller(definition, directive, frame), link_name=name
            )
        except BuildError:
            file.started.remove(name)
            raise
    return name


def version(
    function: Cursor, args: Sequence[ir.Expr], caller: Frame, pos: Pos
) -> tuple[str, list[int]] | None:
    """A routine for this call alone, if the function uses pointers in the host's objects.

    With its name come the positions of the arguments that it still needs.
    """
    file, definition = caller.file, function.get_definition()
    if caller.portable or definition is None or definition in caller.callers:
        return None
    if function.canonical in file.binds:
        return None
    parameters = list(definition.get_arguments())
    if has_object(definition):
        parameters.insert(0, None)
    paths = tuple(
        _object_in(arg, parameter, definition, caller)
        for arg, parameter in zip(args, parameters, strict=False)
    )
    key = definition, paths, tuple(file.captured_from.values())
    if key not in file.versions:
        frame = Frame(file, pos, callers=(*caller.callers, definition))
        routine = _for_caller(definition, directive_of(function, file), frame, paths)
        outer = [var for var in from_host(routine.body, file) if not var.link_name]
        file.versions[key] = None
        if outer:
            name = f"{file.prefix}_version{len(file.outer)}::{routine.name}"
            used = used_variables(routine.body)
            kept = [at for at, param in enumerate(routine.params) if param in used or not paths[at]]
            params = tuple(routine.params[at] for at in kept)
            file.unit.routines[name] = replace(routine, link_name=name, params=params)
            file.versions[key], file.outer[name] = (name, kept), outer
    return file.versions[key]


def in_place(call: ir.Expr, file: File) -> list[ir.Stmt]:
    """The body of a lambda's version in place of its call, so that it is scheduled as a loop's."""
    if not (isinstance(call, ir.Call) and call.name in file.outer):
        return []
    routine = file.unit.routines[call.name]
    leaves = any(isinstance(node, ir.Return | ir.Label) for node in ir.walk(routine))
    if routine.name != "lambda" or leaves or any(p.by_reference for p in routine.params):
        return []
    # Another call needs variables of its own.
    file.versions = {k: v for k, v in file.versions.items() if not v or v[0] != call.name}
    pairs = zip(routine.params, call.args, strict=True)
    given = (ir.Declare(p, ops.convert(arg, p.type), pos=call.pos) for p, arg in pairs)
    return [ir.Block((*given, *routine.body.body), pos=call.pos)]


def _object_in(arg: ir.Expr, parameter: Cursor, function: Cursor, caller: Frame) -> Path | None:
    """The host's object that an argument is, or that it points to throughout the call."""
    if isinstance(arg.type, ir.Pointer) and isinstance(arg.type.to, ir.Struct):
        if clang.only_reads(function, parameter):
            return members.path_of(ops.dereference(arg, arg.pos), caller)
    return members.path_of(arg, caller) if isinstance(arg.type, ir.Struct) else None


def for_versions(body: ir.Block, file: File) -> list[ir.Var]:
    return [var for call in ir.find(body, ir.Call) for var in file.outer.get(call.name, ())]


def from_host(body: ir.Block, file: File) -> list[ir.Var]:
    """The host's variables that device code uses, itself or in the versions that it calls."""
    used = [var for var in used_variables(body) + for_versions(body, file) if var in file.captures]
    lengths = [length for var in used if (length := file.captures[var].length)]
    return list(dict.fromkeys(used + lengths))


def _for_caller(
    function: Cursor, directive: Directive | None, frame: Frame, paths: Sequence[Path | None] = ()
) -> ir.Routine:
    try:
        return _lower(function, directive, frame, paths)
    except BuildError as error:
        if directive or not function.is_users:
            raise
        title = "The lambda" if lambdas.is_lambda(function) else f"`{function.spelling}`"
        raise refusals.with_call(error, title, frame.at) from None


def _lower(
    function: Cursor, directive: Directive | None, frame: Frame, paths: Sequence[Path | None]
) -> ir.Routine:
    """The caller gives the routine its link name."""
    file, pos, body = frame.file, frame.pos(function), clang.body_of(function)
    title, owner = function.spelling, function.semantic_parent
    if body is None:
        raise refuse(pos, f"Device code cannot use `{title}`, which the compiler would write.")
    if function.is_users:
        file.read.append(clang.span(function))
        file.offloaded.append(clang.span(function))
    if directive is None and not function.is_users:
        directive = _sequential(pos)
    frame.code = function
    frame.in_routine, frame.returns_reference = True, types.is_reference(function.result_type)
    parameters = [variables.declare(parameter, frame) for parameter in function.get_arguments()]
    result = result_of(function, frame, pos)
    first: list[ir.Stmt] = []
    last: list[ir.Stmt] = []
    if has_object(function):
        own = ir.Var("self", types.lower(file, owner.type, pos), pos, by_reference=True)
        parameters.insert(0, own)
        frame.this = ir.ref(own, pos)
    for parameter, path in zip(map(ir.ref, parameters), paths, strict=False):
        if path:
            points = isinstance(parameter.type, ir.Pointer)
            frame.aliases[ops.dereference(parameter, pos) if points else parameter] = path
    if function.kind == K.CONSTRUCTOR:
        first = list(_initialized(owner.type, list(function.get_children()), frame, pos))
        last = [ir.Return(frame.this, pos=pos)]
    elif frame.this and lambdas.is_lambda(function):
        lambdas.unpack(function, frame, pos)
    lowered = statements.block(body, frame)
    lowered = replace(lowered, body=(*first, *lowered.body, *last))
    title = "lambda" if lambdas.is_lambda(function) else title
    routine = ir.Routine(title, "", tuple(parameters), result, lowered, "c++", directive, pos=pos)
    if frame.constructs and frame.this:
        _require_movable(frame.this, routine)
    layout = file.layouts.get(result)
    if layout and any(file.captured_from.get(field) for field in layout.fields):
        raise refuse(pos, "Device code cannot return a lambda that captures the host's variables.")
    for var in ir.free_variables(routine):
        if not var.link_name and (frame.portable or var not in file.captures):
            raise refuse(
                pos,
                f"`{title}` uses `{var.name}`, which the device cannot reach from there. "
                "Pass it as an argument.",
                var.name,
            )
    return routine


def _require_movable(made: ir.Expr, constructor: ir.Routine) -> None:
    """A constructor returns a copy of its object, which would point into the original."""

    def leads_to(value: ir.Expr, is_address: bool) -> bool:
        """Whether it is the address of the object or of a part."""
        match value:
            case ir.AddressOf(inner):
                return leads_to(inner, True)
            case ir.Member(base) | ir.Index(base) if is_address or isinstance(value.type, ir.Array):
                return leads_to(base, not isinstance(base.type, ir.Pointer))
            case ir.Cast(inner):
                return leads_to(inner, False)
        return is_address and value == made

    for store in ir.find(constructor, ir.Assign):
        if isinstance(store.target, ir.Member | ir.Index) and leads_to(store.value, False):
            message = f"Device code cannot make a `{constructor.name}`, which points into itself."
            raise refuse(store.pos, message)


def default_constructor(type: Type, caller: Frame, pos: Pos) -> str:
    """The routine for a constructor that the compiler would write."""
    file, struct = caller.file, types.lower(caller.file, type, pos)
    assert isinstance(struct, ir.Struct)
    name = f"{file.prefix}_new_{struct.name}"
    if name not in file.started and caller.device:
        frame = Frame(file, pos, in_routine=True, portable=True)
        steps = list(_initialized(type, [], frame, pos))
        body = ir.Block((*steps, ir.Return(frame.this, pos=pos)), pos=pos)
        routine = ir.Routine(struct.name, name, (), struct, body, "c++", _sequential(pos), pos=pos)
        assert frame.this
        _require_movable(frame.this, routine)
        file.started.add(name)
        file.unit.routines[name] = routine
    return name


def _initialized(type: Type, children: list[Cursor], frame: Frame, pos: Pos) -> Iterator[ir.Stmt]:
    """Declare the object of a constructor with these children, and set its bases and members."""
    struct = types.lower(frame.file, type, pos)
    made = ir.Var("self", struct, pos)
    this = frame.this = ir.ref(made, pos)
    frame.constructs = True
    yield ir.Declare(made, zero_of(struct, pos), pos=pos)
    written: dict[object, Cursor] = {}  # by field, or by the struct of a base
    for before, child in zip(children, children[1:], strict=False):
        if child.kind.is_expression() and before.kind == K.MEMBER_REF:
            written[before.referenced.spelling] = child
        elif child.kind.is_expression():
            written[types.lower(frame.file, child.type, pos)] = child

    def store(target: ir.Expr, value: ir.Expr) -> Iterator[ir.Stmt]:
        yield from frame.take_hoisted()
        yield from statements.stores(target, value, frame, pos)

    if struct in written:  # it delegates
        yield from store(this, objects.initial(type, written[struct], frame))
        return
    for base in type.get_bases():
        inherited = types.lower(frame.file, base.type, pos)
        given = written.get(inherited)
        if given is None:
            value = objects.default(base.type, frame, pos)
        else:
            value = objects.initial(base.type, given, frame)
        if value is not None:
            # Field by field: the padding at the end of a base may hold members of this class.
            held = frame.temporary("base", inherited, pos)
            yield from store(held, value)
            for field, name in frame.file.layouts[inherited].fields.items():
                own = frame.file.layouts[struct].fields[field]
                yield from store(ops.member(this, own, pos), ops.member(held, name, pos))
    for field in type.get_fields():
        given = written[field.spelling] if field.spelling in written else clang.initializer(field)
        if given is None:
            value = objects.default(field.type, frame, pos)
        else:
            value = objects.for_field(field, given, frame)
        if value is not None:
            yield from store(ops.member(this, frame.file.layouts[struct].fields[field], pos), value)
    for given in written.keys() - frame.file.layouts[struct].fields.values():
        if isinstance(given, str):
            raise refuse(
                pos, f"Device code cannot use this constructor's initialiser for `{given}`."
            )
