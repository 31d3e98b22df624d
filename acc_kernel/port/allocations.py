"""The number of elements in a C or C++ allocation, as the user's line spells it.

    a = malloc(2 * n * sizeof *a);    s->x = new double[n];    b = vector_of(2 * n);

have `2*n`, `n` and, if `vector_of(m)` returns `calloc(m, sizeof(double))`, `2*n` again.
"""

from __future__ import annotations

import re

from .. import ir
from ..diagnose.allocations import ALLOCATION, count_from
from ..ir.host import Use
from ..source.brackets import group_end, listed_in
from .aliases import Assignment
from .arrays import Array
from .survey import WORD, Procedure

_MEMBER = re.compile(r"\b[A-Za-z_]\w*(?:(?:->|\.)\w+)+")
_NOISE = re.compile(r"(?:static|reinterpret)_cast\s*<[^<>]*>\s*\(|\bstd::")
_SIZE_OF_NUMBER = re.compile(r"sizeof\s*\((\s*(unsigned|long|short|int|char|float|double)\b)+\s*\)")
_WITHOUT_VALUES = r"(\bmalloc\b|\bnew\s+(double|float|int|long)\s*\[[^]]*\]\s*[;,])"


def element_of(type: ir.Type) -> ir.Type:
    return ir.element_of(type) if isinstance(type, ir.Pointer | ir.Array) else ir.VOID


def count_in(assignment: Assignment) -> str | None:
    procedure, array, value = assignment.procedure, assignment.array, assignment.point.value
    if value and not isinstance(ir.uncast(value), ir.Call | ir.Intrinsic):
        return None  # as in `malloc(n) + 1`
    code = _plain(procedure.code(*procedure.lines_at(assignment.point.pos.line)))
    for call in (each for each in procedure.calls if each.line == assignment.point.pos.line):
        code = _inlined(code, call.callee)
    name = r"\s*".join(map(re.escape, re.findall(r"\w+|->|\.", array.text)))
    found = list(re.finditer(rf"(?<![\w.>]){name}\s*(?:\)(?:\s*\[[^][]*\])+)?{ALLOCATION}", code))
    if len(found) != 1:
        return None
    rest, element = code[found[0].end() :], element_of(array.type)
    if found[0][0].endswith("["):
        return count_from(rest, is_new=True)
    arguments = rest[: group_end("(" + rest, 0) - 2]
    if "sizeof" not in arguments and ir.constant_of(ir.size_of(element)) == 1:
        arguments = "*".join([*map(_grouped, listed_in(arguments)), "sizeof(char)"])
    # `malloc(3 * n * sizeof(float))` counts numbers, where a pointer to rows counts rows.
    is_by_element = re.search(r"sizeof\s*\(?\s*\*\s*\w", arguments)
    if isinstance(element, ir.Array) and not is_by_element:
        return None
    if isinstance(element, ir.Struct) and _SIZE_OF_NUMBER.search(arguments):
        return None
    # Its factors must be names or in parentheses, and a member is neither.
    count = count_from(_MEMBER.sub(r"(\g<0>)", arguments) + ")", is_new=False)
    count = count and re.sub(rf"\(({_MEMBER.pattern})\)", r"\1", count)
    is_grouped = count and count[0] == "(" and group_end(count, 0) == len(count)
    return count[1:-1] if count and is_grouped else count


def is_blank(origin: Array, assignments: list[Assignment]) -> bool:
    """Whether its elements start with no values: it is from `malloc`, `new` or `allocate`."""
    fresh = [each for each in assignments if not each.sources]
    codes = [each.procedure.code(*each.procedure.lines_at(each.point.pos.line)) for each in fresh]
    if not codes or origin.members:
        return False
    if isinstance(origin.type, ir.View):  # a derived type may have initial values
        is_plain = isinstance(origin.type.element, ir.Scalar)
        return is_plain and not any(re.search(r"(?i)\bsource\s*=", code) for code in codes)
    blank = rf"\b{re.escape(origin.var.name)}\b[^=;]*=[^=;,]*{_WITHOUT_VALUES}"
    return all(re.search(blank, code) for code in codes)


def _plain(code: str) -> str:
    return re.sub(r"\baligned_alloc\s*\([^,]*,", "malloc(", _NOISE.sub("", " ".join(code.split())))


def _inlined(code: str, callee: Procedure) -> str:
    """With the callee's allocation in place of each call, if all that it does is to return one."""
    body = _plain(callee.code(callee.body.first, callee.body.last))
    found = list(
        re.finditer(r"(?:\b(\w+)\s*=|\breturn)\s*(?:\([^()]*\)\s*)?([mc]alloc\s*)\(", body)
    )
    returns = set(re.findall(r"\breturn\s+([^;]*);", body)) - {"NULL", "0", "nullptr"}
    parameters = [each.name if each else "" for each in callee.outline.parameters]
    changed = {s.var.name for s in callee.steps if isinstance(s, Use) and s.mode == "write"}
    if len(found) != 1 or len(returns) != 1 or (found[0][1] and returns != {found[0][1]}):
        return code
    opening = found[0].end() - 1
    allocation = found[0][2] + body[opening : group_end(body, opening)]
    words = WORD.findall(re.sub(r"sizeof\s*(\([^()]*\)|\*\s*\w+)", "", allocation))[1:]
    if not set(words) <= set(parameters) - changed:
        return code
    for call in reversed(list(re.finditer(rf"\b{re.escape(callee.name)}\s*\(", code))):
        end = group_end(code, call.end() - 1)
        given = dict(
            zip(parameters, map(_grouped, listed_in(code[call.end() : end - 1])), strict=False)
        )
        code = code[: call.start()] + _substituted(allocation, given) + code[end:]
    return code


def _substituted(text: str, values: dict[str, str]) -> str:
    return WORD.sub(lambda word: values.get(word[0], word[0]), text)


def _grouped(text: str) -> str:
    """As a factor of a product."""
    outside = re.sub(r"\([^()]*\)|->", "", re.sub(r"\([^()]*\)", "", text))
    return text.strip() if re.fullmatch(r"[\w\s*.]+", outside) else f"({text.strip()})"
