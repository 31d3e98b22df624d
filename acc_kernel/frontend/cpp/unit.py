"""From the text of a C++ file to its unit."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ...diagnostics import BuildError, Diagnostic, Pos, refuse
from ...ir.program import Unit
from ..cfamily.glue import Glue
from ..cfamily.pragmas import remove_pragmas
from ..cfamily.preprocess import preprocess
from ..cfamily.sites import DEVICE_ONLY, MOST_ERRORS, Sites
from ..cfamily.tokens import Token, text_at
from ..request import Request
from . import clang, members, names, routine_directives
from .clang import Cursor
from .clang_copy import ClangCopy
from .context import File
from .instances import Instances
from .sites import Host


def translate(request: Request) -> Unit:
    source = preprocess(request, "c++")
    copy = ClangCopy(source)
    if request.stdpar:
        _refuse_parallel_algorithms(copy.tokens)
    parsed = _parsed(request, copy) if copy.marks or request.all_outlines else None
    moving: set[Cursor] = set()
    while True:
        unit = Unit(request.name, "c++", "", dependencies=source.dependencies, sources=source.files)
        file = File(copy, unit, request.symbol_prefix, request.shares_memory, moving)
        file.keeps_branches = request.all_outlines
        host = Host(file, Sites(unit, file.prefix, source.notes))
        if parsed:
            _lower(host, parsed, request.all_outlines)
        # Only now is it known which members must stay in their objects.
        moved = members.moved_on_device(file)
        if moved.isdisjoint(file.fields.values()):
            break
        moving |= moved
    has_main = any(
        token.text == "main" and text_at(copy.tokens, at - 1) in ("int", "auto", "signed")
        for at, token in enumerate(copy.tokens)
    )
    return host.sites.finish(_host_text(host), has_main, request.shares_memory)


def _refuse_parallel_algorithms(tokens: Sequence[Token]) -> None:
    """They would run on the host, where the flag promises the device."""
    for at, token in enumerate(tokens):
        if token.text == "execution" and text_at(tokens, at - 1).endswith(":"):
            message = (
                "`-stdpar` does not offload C++'s parallel algorithms (`std::execution`). Write "
                "each as a loop under `#pragma acc parallel loop`, or leave out the flag."
            )
            raise refuse(token.pos, message)


def _parsed(request: Request, copy: ClangCopy) -> clang.Cursor:
    """GCC takes `double a[n] = {0}`, and clang reads it only without its values."""
    parsed = clang.parse(request, copy.headers, bytes(copy.data))
    for offset, message in clang.errors(parsed):
        if offset and message.startswith("variable-sized object"):
            copy.hide_values(offset)
    return clang.parse(request, copy.headers, bytes(copy.data)) if copy.hidden else parsed


def _lower(host: Host, parsed: clang.Cursor, all_outlines: bool) -> None:
    file = host.file
    declared = list(routine_directives.declarations(parsed.cursor, file))
    errors = clang.errors(parsed)
    bodies = [clang.span(d) for d in declared if d.kind in clang.FUNCTIONS] if errors else []
    # Clang is stricter than GCC. That matters unless it is in a function that only the host runs.
    plain = [span for span in bodies if not file.copy.has_marks(*span)]
    _report(file, [e for e in errors if not _within(e[0], plain)])
    with host.sites.collecting_errors():
        _read_notes(host, declared)
        functions = list(_with_directives(parsed.cursor, file))
        for function in sorted(functions, key=lambda f: not f.spelling.startswith("acc_mark")):
            host.function(function)
        routine_directives.lower_exported(file)
        routines = [clang.span(d) for f in file.routines if (d := f.get_definition()) is not None]
        file.lowered |= {mark for at, mark in file.copy.marks.items() if _within(at, routines)}
        _check_openmp(file)
        _require_all_met(host, parsed.cursor)
    _report(file, [e for e in errors if _within(e[0], file.read)])
    host.sites.raise_errors()
    host.outline_others(declared, readable=not errors, every=all_outlines)


def _within(offset: int | None, spans: Sequence[tuple[int, int]]) -> bool:
    return offset is not None and any(start <= offset <= end for start, end in spans)


def _report(file: File, errors: Sequence[tuple[int | None, str]]) -> None:
    found = []
    for offset, message in errors[:MOST_ERRORS]:
        pos = Pos(file.unit.name, 0) if offset is None else file.copy.position(offset)
        sentence = f"{message[:1].upper()}{message[1:]}".replace("'", "`")
        found.append(
            Diagnostic("syntax", "error", pos, sentence if sentence[-1] == "?" else f"{sentence}.")
        )
    if found:
        raise BuildError(*found)


def _read_notes(host: Host, declared: Sequence[Cursor]) -> None:
    """The directives that describe declarations."""
    file, marks = host.file, host.file.copy.marks
    ends = [at for at, mark in marks.items() if mark.directive.name == "end declare target"]
    for offset, mark in marks.items():
        if mark.directive.name == "routine":
            routine_directives.note_routine(file, mark.directive, offset, declared)
        elif mark.directive.name == "declare target":
            end = next((end for end in ends if end > offset), len(file.copy.data))
            for directive, variable in routine_directives.note_declare_target(
                file, mark.directive, offset, end, declared
            ):
                host.sites.declare_globals(names.bind_variable(directive, variable, file))


def _with_directives(scope: Cursor, file: File) -> Iterator[Cursor]:
    """Functions, and variables that hold lambdas. Of a template, only the instances count."""
    for child in scope.children:
        if child.kind in clang.TEMPLATES or child.semantic_parent is None or not child.is_users:
            continue
        if file.copy.has_marks(*clang.span(child)):
            if child.kind in clang.SCOPES:
                yield from _with_directives(child, file)
            elif child.semantic_parent.kind not in clang.TEMPLATES:
                yield child


def _templates(scope: Cursor) -> Iterator[tuple[int, int]]:
    for child in (child for child in scope.children if child.is_users):
        parents = (child, child.semantic_parent)
        if any(each is not None and each.kind in clang.TEMPLATES for each in parents):
            yield clang.span(child)
        elif child.kind in clang.SCOPES:
            yield from _templates(child)


def _require_all_met(host: Host, top: Cursor) -> None:
    """Only in a template that nothing uses may a directive come to nothing."""
    file = host.file
    missed = {
        offset: mark.directive
        for offset, mark in file.copy.marks.items()
        if mark not in host.met and mark not in file.lowered and not mark.is_note
        if mark.directive.name not in DEVICE_ONLY
    }
    if missed and not host.sites.errors:
        templates = [*_templates(top), *file.templates]
        for offset, directive in missed.items():
            if not _within(offset, templates) or _within(offset, file.skipped):
                raise refuse(
                    directive.pos,
                    f"`{directive.name}` is not supported in a member's initialiser, or in a class "
                    "that is declared inside a function. Move it to a function of its own.",
                )


def _check_openmp(file: File) -> None:
    """Refuse the OpenMP that only the host has, where device code holds it."""
    for offset, error in file.copy.refusals.items():
        if _within(offset, file.offloaded):
            raise error


def _host_text(host: Host) -> str:
    file, source = host.file, host.file.copy.source
    glue = Glue(source.text, "c++")
    instances = Instances(file, glue)
    regions = []
    for mark, placed in host.placed.items():
        site, pragma = placed.sites[0], mark.pragma
        tokens = file.copy.tokens[slice(*placed.governed)]
        choices = instances.choices(placed.sites, placed.functions)
        glue.site(site, pragma.start, pragma.end, tokens, choices)
        regions += [(pragma.start, tokens[-1].end)] if site.body else []
    ending = instances.finish()
    host.sites.provide_globals(glue, lambda var: file.captures[var])
    # A template that nothing instantiates has no code, on the host or on the device.
    in_use = {
        mark.directive
        for mark in file.copy.marks.values()
        if mark not in host.met or mark in file.lowered
    }
    remove_pragmas(
        source, glue, {mark.pragma.start for mark in host.placed}, sorted(regions), in_use
    )
    return f"{glue.result()}{ending}\n"
