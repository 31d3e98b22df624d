"""Host calls that give an array to a `contiguous` dummy argument.

gfortran passes a copy unless it can prove, as it compiles, that the array has no gaps. The copy is
not present on the device, so a region in the callee would miss the device's data. Such an argument
is therefore passed through a `contiguous` pointer, which points to the array itself wherever the
run finds no gaps:

    call smooth(a)        block
                            real(kind(a)), pointer, contiguous :: p(:)
                            ... point p to a, or else to a copy
                            call smooth(p)
                            ... copy back, if it was a copy
                          end block

Explicit-shape and assumed-size dummies need none of this: for them gfortran tests at run time.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from ...diagnostics import BuildError, Diagnostic
from ...source.brackets import group_end, listed_in, with_depths
from . import calls, constructs, datatypes, expressions
from . import contiguous_glue as glue
from .context import Context
from .declarations import interface_in
from .designators import describe, symbols_of
from .hosttext import HostText
from .reader import without_strings
from .scopes import ScopingUnit, Symbol, spec_of
from .syntax import Item
from .terms import Term, parse_term
from .values import rank_of

_APPLIED = re.compile(r"([a-z]\w*)\s*\(", re.I)
_KEYWORD = re.compile(r"\s*(?:(\w+)\s*=(?!=)\s*)?")
# Up to the expression in parentheses that a construct, or an arm of one, starts with.
_HEAD = re.compile(
    r"(?:\w+\s*:\s*)?(?:(?P<loop>do\s*),?\s*while|(?P<arm>else\s*)?if)\s*(?=\()", re.I
)
_COUNTED = re.compile(r"(?:\w+\s*:\s*)?do\s*,?\s*\w+\s*=", re.I)
_LEFT_ALONE = ("select_case_statement", "associate_statement", "where_statement")
_TEST = "acc__test"
_WHOLE = frozenset(
    """assignment_statement pointer_association_statement subroutine_call print_statement
    write_statement allocate_statement""".split()
)


def pass_in_place(cx: Context, host: HostText, item: Item) -> None:
    """Rewrite a statement, or the conditions of a construct."""
    if item.kind in _WHOLE:
        follows_atomic = re.match("atomic", host.statements[item.row - 1].text, re.I)
        text, actuals = _replaced(cx, host.text(item.row))
        if actuals and not follows_atomic:
            *lines, last = glue.statement(host.text(item.row), text, actuals)
            host.before[item.row] += [*_mentions(cx, item), *lines]
            host.texts[item.row] = last
    elif item.kind in ("if_statement", "do_loop"):
        for arm in item.arms:
            _condition(cx, host, item, arm.row)
        _bounds(cx, host, item)
    elif item.kind in _LEFT_ALONE and _replaced(cx, host.text(item.row))[1]:
        message = (
            "Here a function gets a copy of an array for its `contiguous` argument, and a copy is "
            "not on the device. Assign the function's result to a variable first."
        )
        cx.program.unit.diagnostics.append(Diagnostic("stale-device", "warning", item.pos, message))


def _bounds(cx: Context, host: HostText, item: Item) -> None:
    """A loop's bound is assigned to a variable, so that it can have statements around it."""
    whole = host.text(item.row)
    head = _COUNTED.match(whole)
    if head is None or host.statements[item.row - 1].chunk.sentinel == "omp":
        return
    bounds = listed_in(whole[head.end() :])
    for number, written in enumerate(bounds):
        text, actuals = _replaced(cx, written)
        if actuals:
            name = bounds[number] = f"acc__bound{number}"
            value = glue.evaluated("integer(8)", name, written, text, actuals)
            host.before[item.row] += [*_mentions(cx, item), *value]
            host.texts[item.row] = head[0] + ",".join(bounds)
            host.after[item.last_row].insert(0, "end block")


def _mentions(cx: Context, item: Item) -> list[str]:
    return constructs.mentions(cx, constructs.implicit_variables(cx.scope, [item]))


def _condition(cx: Context, host: HostText, item: Item, row: int) -> None:
    """The condition is assigned to a variable, so that it can have statements around it."""
    whole = host.text(row)
    head = _HEAD.match(whole)
    if head is None:
        return
    written = whole[head.end() : group_end(without_strings(whole), head.end())]
    text, actuals = _replaced(cx, written)
    if not actuals:
        return
    test = [*_mentions(cx, item), *glue.evaluated("logical", _TEST, written, text, actuals)]
    if head["loop"]:
        host.texts[row] = whole[: head.end("loop")]
        host.after[row][:0] = [*test, f"if (.not. {_TEST}) exit", "end block"]
    elif head["arm"]:  # it becomes an `if` inside an `else`, whose arms cannot have the name
        host.texts[row] = "else"
        host.after[row][:0] = [*test, f"if ({_TEST}) then"]
        host.before[item.last_row] += ["end if", "end block"]
        for arm in item.arms:
            if item.name and arm.row > row:
                host.substitute(arm.row, rf"\s{item.name}\s*$", "")
    else:
        host.before[row] += test
        host.texts[row] = f"{head[0]}({_TEST}) then"
        host.after[item.last_row].insert(0, "end block")


def _replaced(cx: Context, text: str) -> tuple[str, list[glue.Actual]]:
    """`text` with a pointer for each argument that needs one, and those arguments."""
    actuals: list[glue.Actual] = []
    code = without_strings(text)
    for found in reversed(list(_APPLIED.finditer(code))):
        procedures = []
        with suppress(BuildError):
            procedures = list(_procedures(cx, code, found))
        if not any(dummy.has("contiguous") for dummies in procedures for dummy in dummies):
            continue
        start = found.end()
        code = without_strings(text)
        end = group_end(code, start - 1) - 1
        is_subroutine = end == len(code.rstrip()) - 1 and bool(re.match(r"call\s", code, re.I))
        written, indices = [], set(_implied_indices(code))
        for number, part in enumerate(listed_in(code[start:end])):
            at = code.index(part, start)
            keyword = _KEYWORD.match(part)
            assert keyword
            start = at + len(part)
            given = text[at + keyword.end() : start].strip()
            dummies = [d for each in procedures for d in _dummy(each, number, keyword[1])]
            with suppress(BuildError):
                if actual := _actual(cx, given, dummies, indices, len(actuals)):
                    # A function's copy would have to go back in the middle of the statement.
                    is_late = actual.changes and not is_subroutine
                    actuals.append(replace(actual, can_be_copied=False) if is_late else actual)
                    given = actual.pointer
            written.append(keyword[0] + given)
        text = text[: found.end()] + ",".join(written) + text[end:]
    return text, actuals


def _implied_indices(code: str) -> Iterator[str]:
    """The `i` of each `(f(i), i = 1, n)`, which has no value before the statement."""
    for group in re.finditer(r"(?<![\w\s])\s*\(", code):
        for part in listed_in(code[group.end() : group_end(code, group.end() - 1)]):
            if (keyword := _KEYWORD.match(part)) and keyword[1]:
                yield keyword[1].lower()


def _procedures(cx: Context, code: str, name: re.Match[str]) -> Iterator[list[Symbol]]:
    """The dummies that a call's list fills, for each procedure that it may mean.

    A pure procedure has no constructs, and may be called where glue could not stand.
    """
    before = code[: name.start()].rstrip()
    found: Sequence[tuple[ScopingUnit, str | None]] = []
    if before.endswith("%"):
        if owner := _last_designator(before[:-1]):
            spec = spec_of(symbols_of(cx, owner, cx.pos)[-1])
            found = _bound(spec.scope.find_type(spec.name), name[1].lower())
    elif symbol := cx.scope.find(name[1]):
        own = [procedure] if (procedure := _interface(symbol)) else []
        found = [(each, None) for each in (*own, *calls.specifics(cx.scope, name[1]))]
    for procedure, passed in found:
        dummies = list(procedure.dummies)
        if passed is not None and dummies:
            dummies.remove(next((d for d in dummies if d.name.lower() == passed), dummies[0]))
        if "pure" not in procedure.prefixes:
            yield dummies


def _interface(symbol: Symbol) -> ScopingUnit | None:
    """Find the interface of a procedure, even of one declared as `procedure(interface) :: f`."""
    if symbol.spec and symbol.spec.base == "procedure":
        named = symbol.spec.scope.find(interface_in(symbol.spec.text))
        return named.procedure if named else None
    return symbol.procedure


def _bound(definition: ScopingUnit | None, name: str) -> list[tuple[ScopingUnit, str | None]]:
    """The procedures bound to a type under `name`, or the interface of such a component."""
    found = calls.bindings_of(definition, name)
    for each in datatypes.lineage(definition):
        if (component := each.symbols.get(name)) and (procedure := _interface(component)):
            found.append((procedure, None if component.has("nopass") else ""))
    return found


def _last_designator(code: str) -> str:
    """The `a(i)%b` that `code` ends with."""
    flat = code.rstrip()
    while (shorter := re.sub(r"\([^()]*\)", lambda group: "_" * len(group[0]), flat)) != flat:
        flat = shorter
    found = re.search(r"\w+(\s+_+)?(\s*%\s*\w+(\s+_+)?)*$", flat)
    return code[found.start() :].strip() if found else ""


def _dummy(dummies: Sequence[Symbol], number: int, keyword: str | None) -> Sequence[Symbol]:
    if keyword:
        return [dummy for dummy in dummies if dummy.name.lower() == keyword.lower()]
    return dummies[number : number + 1]


def _actual(
    cx: Context, text: str, dummies: Sequence[Symbol], indices: set[str], number: int
) -> glue.Actual | None:
    """Describe an array argument that gfortran would copy, and that may have no gaps."""
    if not any(d.has("contiguous") for d in dummies) or any(d.is_deferred for d in dummies):
        return None
    term = parse_term(text, cx.pos)
    if not cx.scope.named_by(term.root()):
        return None
    for part in (part for part in term.walk() if part.kind == "name"):
        if part.name in indices or ((symbol := cx.scope.named_by(part)) and symbol.is_procedure):
            return None
    array, symbols = describe(cx, text, cx.pos), symbols_of(cx, text, cx.pos)
    is_section = term.kind == "apply"
    subscripts = term.args[1:] if is_section else ()
    rank = sum(each.kind == "range" for each in subscripts) if is_section else array.rank
    if not rank or not array.rank or array.polymorphic or (array.contiguous and not is_section):
        return None
    if _has_other_ranks(cx, term):
        return None
    root, declared = symbols[0], _declared(cx, symbols[-1], text, number)
    is_fixed = root.has("intent(in)", "protected") and not any(s.has("pointer") for s in symbols)
    if declared is None or root.has("parameter"):
        return None
    if root.has("optional") and spec_of(symbols[-1]).base == "character":
        return None  # no declaration may ask for its length
    changes = not is_fixed and not all(dummy.has("intent(in)") for dummy in dummies)
    guards = () if is_section else array.guards
    text, held = _with_held_subscripts(text, number) if is_section else (text, ())
    is_plain = spec_of(symbols[-1]).base != "type"  # so that assigning it runs no user's procedure
    return glue.Actual(number, text, rank, *declared, guards, held, changes, is_plain)


def _with_held_subscripts(text: str, number: int) -> tuple[str, tuple[tuple[str, str], ...]]:
    """Put variables in place of the subscripts, which the call may change before the copy back."""
    held: list[tuple[str, str]] = []
    result, start = "", 0
    for mark, depth in with_depths(re.finditer(r"[(),:]", without_strings(text))):
        if depth == (1 if mark[0] in ",:" else 0):
            piece, start = text[start : mark.start()], mark.end()
            if mark[0] != "(" and piece.strip():
                held.append((f"acc__subscript{number}_{len(held)}", piece))
                piece = held[-1][0]
            result += piece + mark[0]
    return result, tuple(held)


def _has_other_ranks(cx: Context, term: Term) -> bool:
    """Whether it has a vector subscript, or a range before its last part, as in `p(:)%x(1)`."""
    last = True
    while term.kind != "name":
        for subscript in term.args[1:]:
            if subscript.kind == "range":
                if not last:
                    return True
                continue
            with cx.nested():
                if rank_of(expressions.value(cx, subscript)):
                    return True
        term, last = term.args[0], False
    return False


def _declared(cx: Context, symbol: Symbol, text: str, number: int) -> tuple[str, str] | None:
    """How the caller can spell an array's type, and the `use` statement that this needs."""
    spec = spec_of(symbol)
    if spec.base != "type":
        return glue.intrinsic_type(spec.base, text), ""
    definition = spec.scope.find_type(spec.name)
    if definition and cx.scope.find_type(spec.name) is definition:
        return f"type({spec.name})", ""
    module = definition and definition.unit
    if definition and module and module.kind == "module":
        if module.is_public(definition.name.lower()):
            return glue.module_type(module.name, definition.name, number)
    return None
