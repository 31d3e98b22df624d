"""Enter declarations into a scope, and lower those of device code."""

from __future__ import annotations

from collections.abc import Iterator

from pycparser import c_ast, c_generator

from ... import ir
from ...diagnostics import BuildError, refuse
from ..cfamily import operators as ops
from ..cfamily.tokens import Token, Tokens, outside
from . import expressions, initializers, types
from .attributes import with_standard_layout
from .keywords import KEYWORDS, first_word, without_extensions
from .parsing import Node, parse_declaration, parse_function_head, position
from .scope import BlockScope, Signature, Typedef, Unreadable, Variable
from .toplevel import Declaration, declared_names


def is_declaration(tokens: Tokens, scope: BlockScope) -> bool:
    first = first_word(tokens)
    return first in KEYWORDS or scope.is_type(first)


def declare(tokens: Tokens, scope: BlockScope) -> list[ir.Stmt]:
    """Enter the names of a declaration. The result declares and initialises its variables."""
    tokens = with_standard_layout(tokens, scope.file.packed)
    lowered: list[ir.Stmt] = []
    for node in parse_declaration(tokens, scope.is_type):
        statement = _declare_one(node, scope)
        lowered += scope.take_hoisted() + ([statement] if statement else [])
    return lowered


def declare_on_host(tokens: Tokens, scope: BlockScope) -> list[ir.Stmt] | None:
    """Like `declare`, or None. What cannot be read is an error only once device code uses it."""
    for attempt in (tokens, list(_without_initializers(tokens))):
        try:
            lowered = declare(attempt, scope)
            return lowered if attempt is tokens else None
        except BuildError as error:
            reason = error.diagnostics[0].message
    plain = without_extensions(tokens)
    is_type = any(token.text == "typedef" for token in plain)
    unreadable = Unreadable(reason[0].lower() + reason[1:].rstrip("."), is_type)
    scope.names.update(dict.fromkeys(declared_names(plain), unreadable))
    return None


def declare_global(declaration: Declaration, scope: BlockScope) -> None:
    if not declaration.body:
        declare_on_host(declaration.tokens, scope)
        return
    try:
        _declare_one(parse_function_head(declaration.tokens, scope.is_type).decl, scope)
    except BuildError:
        scope.names[declaration.names[0]] = Unreadable("its parameters cannot be read")


def _without_initializers(tokens: Tokens) -> Iterator[Token]:
    starts = list(outside(tokens))
    keep = True
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=True):
        keep = {"=": False, ",": True}.get(tokens[start].text, keep)
        if keep:
            yield from tokens[start:end]


def _declare_one(node: Node, scope: BlockScope) -> ir.Declare | None:
    if isinstance(node, c_ast.Typedef):
        type = types.type_of(node.type, scope, f"(*({node.name} *)0)", node.name)
        scope.names[node.name] = Typedef(type, types.is_const(node.type, scope))
        return None
    if not isinstance(node, c_ast.Decl):
        return None
    if getattr(getattr(node.type, "type", None), "names", None) == ["__auto_type"] and node.init:
        type = ops.decayed(expressions.unevaluated(node.init, scope).type)
    else:
        type = types.type_of(node.type, scope, node.name, node.name or "")
    if node.name is None:
        return None
    if isinstance(type, Signature):
        scope.names[node.name] = type
        return None
    return _declare_variable(node, type, scope)


def _declare_variable(node: Node, type: ir.Type, scope: BlockScope) -> ir.Declare | None:
    name, pos, file = node.name, position(node), scope.file
    const = types.is_const(node.type, scope)
    is_global = scope.parent is None or "extern" in node.storage
    if is_global and scope.parent and isinstance(known := file.find(name), Variable):
        scope.names[name] = known
        return None
    if scope.device and (is_global or ("static" in node.storage and not const)):
        kind = "extern" if is_global else "static"
        message = f"Device code cannot declare the `{kind}` variable `{name}`. Declare it outside."
        raise refuse(pos, message, name)
    init = None
    if isinstance(type, ir.Array) and type.dims[0].extent is None and node.init:
        init = initializers.lower(type, node.init, scope)
        type = init.type
    earlier = scope.names.get(name) if is_global else None
    if isinstance(earlier, Variable) and ir.size_of(earlier.var.type):
        var = earlier.var
    else:
        link_name = file.link_name(name) if is_global else None
        var = ir.Var(name, type, pos, link_name, constant=const)
        scope.names[name] = Variable(var)
    if scope.device:
        types.require_layout(type, scope, pos)
    else:
        file.host_text[var] = name
        if "static" in node.storage:
            file.statics.add(var)
    if node.init and not init and (scope.parent or isinstance(type, ir.Scalar)):
        init = initializers.lower(type, node.init, scope)
    if const and init and isinstance(type, ir.Scalar) and "volatile" not in node.quals:
        value = types.folded(init, scope)
        if not ir.free_variables(value) and not ops.has_effects(value):
            scope.names[name] = Variable(var, ir.cast(value, type))
    return ir.Declare(var, init, pos=pos)


def declare_parameters(function: Declaration, scope: BlockScope) -> list[ir.Var]:
    """Enter the parameters of a function's definition into the scope of its body."""
    head = parse_function_head(function.tokens, scope.is_type)
    listed = head.decl.type.args if isinstance(head.decl.type, c_ast.FuncDecl) else None
    old_style = {node.name: node for node in head.param_decls or ()}
    parameters = []
    for node in listed.params if listed else ():
        if isinstance(node, c_ast.EllipsisParam) and scope.device:
            message = f"Device code cannot call `{head.decl.name}`: its arguments vary in number."
            raise refuse(position(head.decl), message)
        if isinstance(node, c_ast.ID):
            node = old_style.get(node.name) or _implicit_int(node)
        if not isinstance(node, c_ast.Decl):
            continue
        try:
            parameters.append(_declare_parameter(node, scope))
        except BuildError:
            if scope.device:
                raise
            scope.names[node.name] = Unreadable("its type cannot be read")
    return parameters


def _implicit_int(name: Node) -> Node:
    type = c_ast.TypeDecl(name.name, [], None, c_ast.IdentifierType(["int"]))
    return c_ast.Decl(name.name, [], [], [], [], type, None, None, coord=name.coord)


def _declare_parameter(node: Node, scope: BlockScope) -> ir.Var:
    name, declarator, length = node.name, node.type, None
    if isinstance(declarator, c_ast.ArrayDecl):
        length = declarator.dim and c_generator.CGenerator().visit(declarator.dim)
        declarator = c_ast.PtrDecl(declarator.dim_quals, declarator.type)
    type = types.type_of(declarator, scope, name, name)
    const = types.is_const(declarator, scope) and not isinstance(type, ir.Array)
    if isinstance(type, ir.Array):  # through a typedef
        extent = ir.constant_of(type.dims[0].extent)
        type, length = ir.Pointer(type.element), None if extent is None else str(extent)
    elif isinstance(type, Signature):
        type = ir.Pointer(ir.VOID)
    var = ir.Var(name, type, position(node), constant=const)
    scope.names[name] = Variable(var, length=length)
    if scope.device:
        types.require_layout(type, scope, var.pos)
    else:
        scope.file.host_text[var] = name
    return var
