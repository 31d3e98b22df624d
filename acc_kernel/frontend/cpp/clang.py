"""Run libclang, and reach the few of its functions that the Python binding lacks."""

from __future__ import annotations

import ctypes
import hashlib
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from clang import cindex

from ...diagnostics import Pos, refuse
from ..request import Request

Cursor: TypeAlias = Any
Type: TypeAlias = Any
K: Any = cindex.CursorKind
T: Any = cindex.TypeKind
Linkage: Any = cindex.LinkageKind

FUNCTIONS = (K.FUNCTION_DECL, K.CXX_METHOD, K.CONSTRUCTOR, K.DESTRUCTOR, K.CONVERSION_FUNCTION)
RECORDS = (K.STRUCT_DECL, K.CLASS_DECL, K.UNION_DECL)
TEMPLATES = (K.FUNCTION_TEMPLATE, K.CLASS_TEMPLATE, K.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION)
SCOPES = (K.TRANSLATION_UNIT, K.NAMESPACE, K.LINKAGE_SPEC, K.FRIEND_DECL, *RECORDS)
REFERENCES = (T.LVALUEREFERENCE, T.RVALUEREFERENCE)
_COPIERS = ("pair", "make_pair", "tuple", "make_tuple")  # they take `T &&`, and only read it
_MAIN = "acc-kernel-input.cpp"
_UNARY = ("", "x++", "x--", "++", "--", "&", "*", "+", "-", "~", "!", "re", "im", "extension")
# Of the user's macros, only those that configure the library still matter after preprocessing.
_FOR_HEADERS = re.compile(r"-I|-isystem|-std=|-[DU](_|NDEBUG)|-f(un)?signed-char")

_CONFIGURES = re.compile(r"(?m)^[ \t]*#[ \t]*define[ \t]+(_GLIBCXX\w+|_\w+_SOURCE)\b[ \t]*(\w*)")
# GCC lets a pointer to rows of variable length have a value, as in C. Clang keeps the variable.
_AS_IN_C = re.compile(r"initialize a variable of type .*\(\*[\w ]*\)(\[\d+\])*\[[^]]*[a-zA-Z_]")


def _function(name: str, result: Any, *parameters: Any) -> Any:
    function = getattr(cindex.conf.lib, f"clang_{name}")
    function.restype, function.argtypes = result, parameters
    return function


_evaluate = _function("Cursor_Evaluate", ctypes.c_void_p, cindex.Cursor)
_result_kind = _function("EvalResult_getKind", ctypes.c_int, ctypes.c_void_p)
_as_integer = _function("EvalResult_getAsLongLong", ctypes.c_longlong, ctypes.c_void_p)
_as_real = _function("EvalResult_getAsDouble", ctypes.c_double, ctypes.c_void_p)
_dispose = _function("EvalResult_dispose", None, ctypes.c_void_p)
_unary = _function("getCursorUnaryOperatorKind", ctypes.c_int, cindex.Cursor)
_initializer = _function("Cursor_getVarDeclInitializer", cindex.Cursor, cindex.Cursor)
_cursor_type = _function("getCursorType", cindex.Type, cindex.Cursor)
_in_main = _function("Location_isFromMainFile", ctypes.c_int, cindex.SourceLocation)
is_virtual_call = _function("Cursor_isDynamicCall", ctypes.c_int, cindex.Cursor)
has_static_storage = _function("Cursor_hasVarDeclGlobalStorage", ctypes.c_int, cindex.Cursor)


_file_location = _function("getFileLocation", None, cindex.SourceLocation, *[ctypes.c_void_p] * 4)


def _offset(location: Any) -> int:
    offset = ctypes.c_uint()
    _file_location(location, None, None, None, ctypes.byref(offset))
    return offset.value


class _Kept:
    """A property that is computed once. Later reads find it in the object, and run no code."""

    def __init__(self, name: str, compute: Callable[[Any], Any]) -> None:
        self.name, self.compute = name, compute

    def __get__(self, instance: Any, owner: type) -> Any:
        value = instance.__dict__[self.name] = self.compute(instance)
        return value


def _unguarded(method: Any) -> Any:
    """Null cursors come as None, so the binding's test for them before each call is idle."""
    is_guard = getattr(method, "__qualname__", "").startswith("cursor_null_guard")
    return method.__closure__[0].cell_contents if is_guard else method


def _type_of(cursor: Cursor) -> Type:
    """Give the same object for the same type, so that what is found out about it is kept."""
    unit, found = cursor._tu, _cursor_type(cursor)
    found._tu = unit
    return vars(unit).setdefault("types", {}).setdefault(found.data[0], found)


def _speed_up_binding() -> None:
    """Make the binding keep its answers. It would ask libclang afresh for what never changes."""
    cursor: Any = cindex.Cursor
    type: Any = cindex.Type
    for name, member in list(vars(cursor).items()):
        if isinstance(member, property):
            setattr(cursor, name, _Kept(name, _unguarded(member.fget)))
        elif _unguarded(member) is not member:
            setattr(cursor, name, _unguarded(member))
    null, children, canonical = K.INVALID_FILE.value, cursor.get_children, type.get_canonical
    kinds, type_kinds = ({kind.value: kind for kind in each} for each in (K, T))
    expressions = {kind.value for kind in K if kind.is_expression()}
    kept: dict[Any, dict[str, Callable[[Any], Any]]] = {
        cursor: {
            "kind": lambda self: kinds[self._kind_id],
            "children": lambda self: list(children(self)),
            "operands": lambda self: [c for c in self.children if c._kind_id in expressions],
            "start": lambda self: _offset(self.extent.start),
            "type": _type_of,
            "is_users": lambda self: bool(_in_main(self.location)),
        },
        type: {"kind": lambda self: type_kinds[self._kind_id], "canonical": canonical},
        cindex.SourceLocation: {"offset": _offset},
    }
    for owner, properties in kept.items():
        for name, compute in properties.items():
            setattr(owner, name, _Kept(name, compute))
    cursor.is_null = lambda self: self._kind_id == null
    cursor.get_children = lambda self: iter(self.children)


_speed_up_binding()


def value_of(cursor: Cursor) -> int | float | None:
    result = _evaluate(cursor)
    if not result:
        return None
    read = {1: _as_integer, 2: _as_real}.get(_result_kind(result))
    value = read(result) if read else None
    _dispose(result)
    return value


def token_of(literal: Cursor) -> str:
    """Give a literal's text, even where a macro of the library or of the compiler supplies it."""
    at = cindex.SourceRange.from_locations(literal.location, literal.location)
    return str(next(literal.translation_unit.get_tokens(extent=at)).spelling)


def as_function(method: Cursor) -> Cursor:
    """Libclang gives template arguments only for a cursor that says it is a plain function."""
    copy = cindex.Cursor.from_buffer_copy(method)
    copy._kind_id, copy._tu = K.FUNCTION_DECL.value, method.translation_unit
    return copy


def unary_operator(cursor: Cursor) -> str:
    kind = _unary(cursor)
    return _UNARY[kind] if kind < len(_UNARY) else "co_await"


def initializer(declaration: Cursor) -> Cursor | None:
    """Give the initialiser of a variable, a parameter or a field, if it has one."""
    if declaration.kind != K.FIELD_DECL:
        return cindex.Cursor.from_result(_initializer(declaration), declaration)
    last = declaration.operands[-1:]
    ends_it = last and last[0].extent.end == declaration.extent.end
    return last[0] if ends_it and not declaration.is_bitfield() else None


def body_of(function: Cursor) -> Cursor | None:
    last = function.children[-1:]
    return last[0] if last and last[0].kind in (K.COMPOUND_STMT, K.CXX_TRY_STMT) else None


def only_reads(code: Cursor, variable: Cursor) -> bool:
    """Whether each mention of a variable there reads it, captures it, or makes a pair of it."""
    return all(
        parent.kind in (K.UNEXPOSED_EXPR, K.LAMBDA_EXPR)
        or (parent.kind == K.CALL_EXPR and parent.spelling in _COPIERS)
        for parent in code.walk_preorder()
        for child in parent.children
        if child.kind == K.DECL_REF_EXPR and child.referenced == variable
    )


def constructors(type: Type) -> list[Cursor]:
    """List a class's constructors, with the instances of templates, which only the unit lists."""
    unit, declaration = type.translation_unit, type.get_declaration()
    if not hasattr(unit, "instances"):
        unit.instances = [c for c in unit.cursor.children if c.kind == K.CONSTRUCTOR]
    listed = [method for method in type.get_methods() if method.kind == K.CONSTRUCTOR]
    instances = (c for c in unit.instances if c.semantic_parent == declaration)
    return listed + [c for c in instances if _is_template(c.specialized_template)]


def has_constructor_template(type: Type) -> bool:
    declaration = type.get_declaration()
    pattern = declaration.specialized_template
    if pattern is not None and not declaration.children:
        declaration = pattern.get_definition() or pattern
    name = declaration.spelling
    return any(_is_template(c) and c.spelling.split("<")[0] == name for c in declaration.children)


def _is_template(function: Cursor | None) -> bool:
    return function is not None and function.kind == K.FUNCTION_TEMPLATE


def span(cursor: Cursor) -> tuple[int, int]:
    return cursor.start, cursor.extent.end.offset


def qualified_name(declaration: Cursor) -> str:
    """Give a name such as `std::vector`, without template arguments or hidden namespaces."""
    names = []
    while declaration is not None and declaration.kind != K.TRANSLATION_UNIT:
        hidden = declaration.kind == K.NAMESPACE and declaration.spelling in ("", "__cxx11")
        if not hidden and declaration.kind != K.LINKAGE_SPEC:
            names.append(declaration.spelling)
        declaration = declaration.semantic_parent
    return "::".join(reversed(names))


@cache
def _index() -> Any:
    # A unit then lists its own declarations only, with every instance that it makes of a template.
    return cindex.Index.create(excludeDecls=True)


@cache
def _system_folders(compiler: tuple[str, ...]) -> list[str]:
    done = subprocess.run(
        [*compiler, "-E", "-v", "-x", "c++", os.devnull],
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C"},
    )
    return [os.path.normpath(folder) for folder in re.findall(r"(?m)^ (/\S+)$", done.stderr)]


def _arguments(request: Request) -> list[str]:
    arguments = ["-std=gnu++17", "-Wno-everything", "-ferror-limit=0", "-nostdinc++"]
    # From GCC 15 on, the library has assertions unless it is optimized. Device code has none.
    arguments.append("-D_GLIBCXX_NO_ASSERTIONS")
    for folder in _system_folders(request.compiler):
        # Clang has its own <stddef.h> and intrinsics, but needs GCC's <omp.h>.
        is_gccs = "/gcc/" in folder and "/c++" not in folder
        arguments += ["-idirafter" if is_gccs else "-isystem", folder]
    arguments += [f"-D{name}={value}" for name, value in _CONFIGURES.findall(request.text)]
    return arguments + [flag for flag in request.flags if _FOR_HEADERS.match(flag)]


def _include(path: str, folders: Sequence[str]) -> str:
    path = os.path.normpath(path)
    names = [path[len(folder) + 1 :] for folder in folders if path.startswith(f"{folder}/")]
    return f"#include <{min(names, key=len)}>\n" if names else f'#include "{path}"\n'


def _precompile(text: str, arguments: list[str], target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        header, draft = target.with_suffix(".hpp"), Path(scratch, "draft")
        draft.write_text(text, errors="surrogateescape")
        if not header.exists():
            draft.rename(header)
        flags = ["-x", "c++-header", "-fpch-instantiate-templates", *arguments]
        _index().parse(header, flags, options=cindex.TranslationUnit.PARSE_INCOMPLETE).save(draft)
        draft.rename(target)


def parse(request: Request, headers: Sequence[str], text: bytes) -> Any:
    """The translation unit of `text`, after the headers, which are precompiled once."""
    folders, arguments = _system_folders(request.compiler), _arguments(request)
    includes = "".join(_include(header, folders) for header in headers)
    key = hashlib.blake2b(ascii((includes, arguments)).encode(), digest_size=16).hexdigest()
    precompiled = request.cache_directory / f"clang-{key}.pch"
    problem = "its headers cannot be read"
    for stale in (not precompiled.exists(), True):
        try:
            if stale:
                _precompile(includes, arguments, precompiled)
            flags = ["-x", "c++", "-include-pch", str(precompiled), *arguments]
            unit = _index().parse(_MAIN, flags, [(_MAIN, text)])
        except (cindex.TranslationUnitLoadError, cindex.TranslationUnitSaveError):
            continue
        fatal = [d for d in unit.diagnostics if d.severity == cindex.Diagnostic.Fatal]
        if not fatal:
            return unit
        problem = fatal[0].spelling
    raise refuse(Pos(request.name, 0), f"The C++ parser cannot read this file: {problem}.")


def errors(unit: Any) -> list[tuple[int | None, str]]:
    """Give each error as its offset in the user's text and its message.

    An error in a library's template gets the offset of what instantiates it.
    """
    found = []
    for error in unit.diagnostics:
        if error.severity >= cindex.Diagnostic.Error and not _AS_IN_C.search(error.spelling):
            places = (d.location for d in (error, *error.children))
            offset, at = next((p.offset for p in places if _in_main(p)), None), error.location
            header = f" (in line {at.line} of {at.file})" if offset is None and at.file else ""
            found.append((offset, error.spelling + header))
    return found
