"""Fill scopes from the specification parts of program units."""

from __future__ import annotations

import re
import string
from dataclasses import replace

from tree_sitter import Node

from ...diagnostics import refuse
from .reader import without_strings
from .respelling import BLANK_COMMON
from .scopes import ScopingUnit, Symbol, TypeSpec, Use
from .syntax import Item, Source, child, children, text_of, word
from .terms import ABSENT, Term, arguments_of, operator_name, parse_term, term_of

PROCEDURES = ("subroutine", "function", "module_procedure")
UNITS = (*PROCEDURES, "program", "module", "submodule", "block_data")
_SPECIFICATIONS = frozenset(
    """use_statement import_statement implicit_statement public_statement private_statement
    variable_declaration variable_modification parameter_statement common_statement enum interface
    equivalence_statement save_statement data_statement derived_type_definition include_statement
    cray_pointer_declaration sequence_statement bind_statement""".split()
)
_DECLARES = re.compile(
    r"(integer|real|double|complex|logical|character|type\s*\(|class\s*\(|dimension|common)\b", re.I
)
DECLARATIVE = re.compile(r"(routine|declare|threadprivate|requires)\b", re.I)


def declare_unit(scope: ScopingUnit) -> ScopingUnit:
    """Fill the scope of a program unit, an interface body or a `block`."""
    item = scope.item
    assert item
    if item.kind == "module_procedure":
        _from_interface(scope)
    elif item.kind in PROCEDURES:
        _heading(scope, item)
    for index, part in enumerate(item.body):
        if part.kind in _SPECIFICATIONS:
            _specification(scope, part)
        elif part.kind == "unreadable" and _DECLARES.match(part.statement.text):
            _unreadable(scope, part)
        elif part.kind == "directive" or not _statement_function(scope, part, index):
            continue
        if scope.first_action == index or not _starts_action(item.body[scope.first_action]):
            scope.first_action = index + 1
    for part in item.contained:
        if part.kind in PROCEDURES:
            scope.contained.append(_procedure(scope, part))
    return scope


def _starts_action(item: Item) -> bool:
    return item.kind not in ("directive", "unreadable")


def unit_name(item: Item) -> str:
    heading = item.tree.children[0]
    named = heading.type == f"{item.kind}_statement"
    return text_of(child(heading, "name")) if named else "main"


def entry_name(item: Item) -> str:
    """Give the name of an `entry` statement, which is visible wherever its procedure's name is."""
    found = not item.sentinel and re.match(r"entry\s+(\w+)", item.statement.text, re.I)
    return found[1] if found else ""


def _procedure(scope: ScopingUnit, item: Item, interface: bool = False) -> ScopingUnit:
    procedure = scope.inner(item.kind, unit_name(item), item)
    if interface:
        procedure.prefixes.add("interface")
    declare_unit(procedure)
    scope.declare(procedure.name, item.pos).procedure = procedure
    for part in item.body:
        if name := entry_name(part):
            scope.declare(name, part.pos).attributes |= {"external", "entry"}
    return procedure


def _from_interface(scope: ScopingUnit) -> None:
    """A submodule's `module procedure` has the arguments that its interface declares."""
    known = (symbol.procedure for symbol in scope.all_named(scope.name))
    interface = next((p.item for p in known if p and "interface" in p.prefixes), None)
    if interface is None:
        assert scope.item
        raise refuse(scope.item.pos, f"The interface of `{scope.name}` is not known.")
    _heading(scope, interface)
    for part in (part for part in interface.body if part.kind in _SPECIFICATIONS):
        _specification(scope, part)


def _heading(scope: ScopingUnit, item: Item) -> None:
    heading, source, pos = item.tree.children[0], item.source, item.pos
    scope.prefixes |= {word(n) for n in children(heading, "procedure_qualifier")}
    if parameters := heading.child_by_field_name("parameters"):
        scope.dummies = [scope.declare(text_of(n), pos) for n in children(parameters, "identifier")]
    for dummy in scope.dummies:
        dummy.attributes.add("dummy")
    if binding := child(heading, "language_binding"):
        named = re.search(r"""["']\s*(.*?)\s*["']""", text_of(binding))
        scope.c_name = named[1] if named else scope.name.lower()
    if item.kind == "function":
        result = child(heading, "function_result")
        scope.result = scope.declare(
            text_of(result.named_children[0]) if result else scope.name, pos
        )
        if typed := heading.child_by_field_name("type"):
            scope.result.spec = type_spec(scope, source, typed)


def type_spec(scope: ScopingUnit, source: Source, node: Node) -> TypeSpec:
    text = text_of(node)
    base = re.split(r"[(*,]", word(node))[0].replace("precision", "")
    if node.type == "derived_type" and (inner := child(node, "intrinsic_type")):
        return type_spec(scope, source, inner)
    if base in ("type", "class"):
        name = word(node).partition("(")[2][:-1]
        return TypeSpec(base, scope, f"type({name})", name=name)
    spec = (
        TypeSpec("integer", scope, text, bytes=1) if base == "byte" else TypeSpec(base, scope, text)
    )
    selector = node.child_by_field_name("kind")
    if selector is None or base == "procedure":
        return spec
    starred = word(selector).startswith("*")
    terms = [term_of(source, n) for n in selector.named_children][-2 if not starred else -1 :]
    if starred and base != "character":
        return replace(spec, bytes=int(terms[0].text))
    order = ("len", "kind") if base == "character" else ("kind", "")
    given = dict(
        (term.text, term.args[0]) if term.kind == "keyword" else (key, term)
        for key, term in zip(order, terms, strict=False)
    )
    length = Term(":") if re.search(r"[(=]:", word(selector)) else given.get("len", ABSENT)
    return replace(spec, kind=given.get("kind", ABSENT), length=length)


def _specification(scope: ScopingUnit, item: Item) -> None:
    node, source = item.tree, item.source
    match item.kind:
        case "use_statement":
            scope.uses.append(_use(item.statement.text))
        case "implicit_statement":
            _implicit(scope, item)
        case "public_statement" | "private_statement":
            for name in [operator_name(word(n)) for n in node.named_children] or [""]:
                scope.access[name] = item.kind == "public_statement"
        case "variable_declaration" | "variable_modification":
            _variables(scope, item)
        case "parameter_statement":
            for pair in node.named_children:
                symbol = _entity(scope, source, pair.children[0])
                symbol.attributes.add("parameter")
                symbol.init = term_of(source, pair.named_children[-1])
        case "common_statement":
            for group in node.named_children:
                name = word(child(group, "name")).removeprefix(BLANK_COMMON)
                members = group.named_children if group.type == "variable_group" else [group]
                for member in (m for m in members if m.type != "name"):
                    symbol = _entity(scope, source, member)
                    symbol.common = name
                    scope.commons.setdefault(name, []).append(symbol)
        case "equivalence_statement":
            for member in (m for group in node.named_children for m in group.named_children):
                name = term_of(source, member).root().text
                scope.declare(name, item.pos).attributes.add("equivalence")
        case "save_statement" | "data_statement":
            words = re.findall(r"\w+", without_strings(item.statement.text).lower())[1:]
            scope.saved |= set(words or [""])
            if item.kind == "data_statement":
                _data(scope, item)
        case "enum":
            _enumeration(scope, item)
        case "interface":
            _interface(scope, item)
        case "derived_type_definition":
            _derived_type(scope, item)
        case "cray_pointer_declaration":
            for pair in node.named_children:
                pointer, pointee = (_entity(scope, source, part) for part in pair.named_children)
                pointer.spec = pointer.spec or TypeSpec("integer", scope, "integer*8", bytes=8)
                pointee.cray_pointer = pointer
                pointee.attributes.add("target")


def _use(text: str) -> Use:
    found = re.fullmatch(r"use(?:.*::)?(\w*),?(only:)?(.*)", "".join(text.lower().split()))
    assert found
    pairs = (entry.split("=>") for entry in found[3].split(",") if entry)
    names = {operator_name(pair[0]): operator_name(pair[-1]) for pair in pairs}
    return Use(found[1], bool(found[2]), names)


def _implicit(scope: ScopingUnit, item: Item) -> None:
    if child(item.tree, "none") and not word(item.tree).endswith("none(external)"):
        scope.implicit = dict.fromkeys(string.ascii_lowercase)
    spec = None
    for part in item.tree.named_children:
        if part.type == "implicit_range":
            letters = range(ord(word(part)[0]), ord(word(part)[-1]) + 1)
            scope.implicit |= dict.fromkeys(map(chr, letters), spec)
        elif part.type in ("intrinsic_type", "derived_type"):
            spec = type_spec(scope, item.source, part)


def _entity(scope: ScopingUnit, source: Source, node: Node, spec: TypeSpec | None = None) -> Symbol:
    if left := node.child_by_field_name("left"):
        symbol = _entity(scope, source, left, spec)
        symbol.init = term_of(source, node.child_by_field_name("right"))
        return symbol
    name = node.children[0] if node.type in ("sized_declarator", "coarray_declarator") else node
    symbol = scope.declare(text_of(name), source.pos(node))
    symbol.dims = arguments_of(source, node) or symbol.dims
    if spec and (length := child(node, "character_length")):
        text = word(length)[1:]
        size = Term(text[1]) if text in ("(*)", "(:)") else parse_term(text, symbol.pos)
        spec = replace(spec, length=size)
    if spec:
        symbol.spec, symbol.name, symbol.pos = spec, text_of(name), source.pos(node)
    return symbol


def _variables(scope: ScopingUnit, item: Item) -> None:
    node, source = item.tree, item.source
    typed = node.child_by_field_name("type")
    spec = type_spec(scope, source, typed) if typed else None
    qualifiers = children(node, "type_qualifier") + children(node, "variable_attributes")
    qualifiers += children(typed, "procedure_attribute") if typed else []
    attributes = {word(qualifier) for qualifier in qualifiers}
    dims = next((d for q in qualifiers if (d := arguments_of(source, q))), ())
    for declarator in node.children_by_field_name("declarator"):
        symbol = _entity(scope, source, declarator, spec)
        symbol.attributes |= attributes
        symbol.dims = symbol.dims or dims
        if spec and spec.base == "procedure":
            symbol.attributes.add("external")
        for access in attributes & {"public", "private"}:
            scope.access[symbol.name.lower()] = access == "public"


def _data(scope: ScopingUnit, item: Item) -> None:
    """`data a /1, 2*3/` gives `a` an initial value. Other forms only mark it as saved."""
    for group in item.tree.named_children:
        *objects, listed = group.named_children
        values: list[Term] = []
        count = 1
        for index, part in enumerate(listed.children):
            if listed.field_name_for_child(index) == "repeat":
                count = int(word(part)) if word(part).isdigit() else 0
            elif part.is_named:
                values += (
                    [term_of(item.source, part)] * count if 0 < count < 9999 else [Term("other")]
                )
                count = 1
        symbols = [scope.symbols.get(word(name)) for name in objects]
        if len(symbols) == 1 and symbols[0] and symbols[0].dims:
            symbols[0].init = Term("list", "", tuple(values), item.pos)
        elif len(symbols) == len(values):
            for symbol, value in zip(symbols, values, strict=True):
                if symbol and not symbol.dims:
                    symbol.init = value


def _enumeration(scope: ScopingUnit, item: Item) -> None:
    following = Term("number", "0")
    for line in children(item.tree, "enumerator_statement"):
        for declarator in line.children_by_field_name("declarator"):
            symbol = _entity(scope, item.source, declarator, TypeSpec("integer", scope, "integer"))
            symbol.attributes.add("parameter")
            symbol.init = symbol.init or following
            following = Term("operator", "+", (Term("name", symbol.name), Term("number", "1")))


def _interface(scope: ScopingUnit, item: Item) -> None:
    names = []
    for part in item.body:
        if part.kind in PROCEDURES:
            scope.interfaces.append(_procedure(scope, part, interface=True))
            names.append(scope.interfaces[-1].name)
        elif part.kind == "procedure_statement":
            names += map(word, part.tree.children_by_field_name("declarator"))
    if generic := child(item.tree.children[0], "name", "operator", "assignment"):
        scope.declare(operator_name(word(generic)), item.pos).specifics += names


def interface_in(declaration: str) -> str:
    """The `name` of `procedure(name)`, or "" if there is none."""
    found = re.match(r"procedure\s*\(\s*(\w+)\s*\)", declaration, re.I)
    return found[1].lower() if found else ""


def _derived_type(scope: ScopingUnit, item: Item) -> None:
    heading = item.tree.children[0]
    name = word(child(heading, "type_name"))
    definition = scope.types[name] = scope.inner("type", name, item)
    if base := child(heading, "base_type_specifier"):
        definition.extends = word(base.named_children[0])
    for access in children(heading, "access_specifier"):
        scope.access[name] = word(access) == "public"
    for part in item.body:
        if part.kind == "variable_declaration":
            _variables(definition, part)
        elif part.kind == "unreadable":
            _unreadable(definition, part)
    for part in (p for p in item.contained if p.node):
        definition.has_final |= part.kind == "final_statement"
        attributes = "".join(map(word, children(part.tree, "procedure_attribute")))
        deferred = interface_in(part.statement.text)
        named = re.search(r"pass\((\w+)\)", attributes)
        passed = None if "nopass" in attributes else named[1] if named else ""
        for declarator in part.tree.children_by_field_name("declarator"):
            binding, _, target = word(declarator).partition("=>")
            if part.kind == "generic_statement":
                definition.generics.setdefault(operator_name(binding), []).extend(target.split(","))
            else:
                definition.bindings[binding] = (target or deferred or binding, passed)
                if "non_overridable" in attributes:
                    definition.sealed.add(binding)


def _unreadable(scope: ScopingUnit, item: Item) -> None:
    """The names that such a statement may declare must not be mistaken for anything else."""
    code = without_strings(item.statement.text)
    if item.kind == "unreadable":
        code = re.sub(r"\([^()]*\)", "", code.rpartition("::")[2])
    for name in re.findall(r"[a-zA-Z]\w*", code):
        symbol = scope.declare(name, item.pos)
        symbol.attributes.add("unreadable")
        symbol.declaration = item


def _statement_function(scope: ScopingUnit, item: Item, index: int) -> bool:
    """`f(x) = ...` defines a function if it opens the executable part and `f` is no array."""
    assert scope.item
    if item.kind != "assignment_statement" or any(
        map(_starts_action, scope.item.body[scope.first_action : index])
    ):
        return False
    left = term_of(item.source, item.tree.child_by_field_name("left"))
    if left.kind != "apply" or any(arg.kind != "name" for arg in left.args):
        return False
    name = left.args[0].text
    known = scope.find(name)
    if known.dims if known else scope.unknown_module(name):
        return False
    symbol = scope.declare(name, item.pos)
    symbol.formals = tuple(arg.text for arg in left.args[1:])
    symbol.init = term_of(item.source, item.tree.child_by_field_name("right"))
    return True
