"""The statements that give an array other memory with no allocation in them.

Fortran's `a = b` does if the shapes differ, and so do C++'s `v = w` and `v.push_back(x)`.
"""

from __future__ import annotations

import re

from .. import ir
from ..ir.host import Use
from ..source.brackets import group_end
from .survey import WORD, Procedure, Survey

_RESIZING = (
    r"\b{0}\s*(\.|->)\s*"
    r"(resize|reserve|assign|clear|insert|emplace|erase|reset|swap|shrink_to_fit|\w+_back)\s*\("
)
_REPLACING = r"(?<![&\w.]){0}\s*=[^=]|(\bmove|\bexchange|\.swap)\s*\(\s*{0}\s*[,)]"


def may_resize(procedure: Procedure, use: Use, is_container: bool) -> bool:
    """Whether the statement of this use may give a C++ object other elements."""
    name, code = re.escape(use.var.name), procedure.code(*procedure.lines_at(use.pos.line))
    is_replaced = is_container and use.mode == "lend" and re.search(_REPLACING.format(name), code)
    return bool(is_replaced or re.search(_RESIZING.format(name), code))


def reshaped_by(survey: Survey, procedure: Procedure, first: int, last: int) -> str | None:
    """The allocatable to which an assignment in these lines may give another shape."""
    lines = re.sub(r"&\s*\n\s*&?", "", procedure.code(first, last).lower())
    types = {var.name.lower(): var.type for each in procedure.variables.values() for var in each}
    for statement in re.split(r"[;\n]", lines):
        if test := re.match(r"[\s\d]*if\s*\(", statement):
            statement = statement[group_end(statement, test.end() - 1) :]
        if not (found := re.match(r"[\s\d]*([\w%]+(?:\(.*?\)%[\w%]+)?)\s*=([^>].*)", statement)):
            continue
        target, value = found.groups()
        declared = rf"(?im)^.*\ballocatable\b(.*&\s*\n)*.*\b{target.rpartition('%')[2]}\b"
        if not any(re.search(declared, source.code) for source in survey.sources.values()):
            continue
        words = WORD.findall(value)
        has_arrays = any(not isinstance(types.get(word, ir.INT), ir.Scalar) for word in words)
        is_made = re.search(r"\[|\(/", value) or any(c.line == first for c in procedure.calls)
        # Operands have one shape, so `a = a + b` keeps that of `a`.
        outside = re.sub(r"\w\s*\(.*\)", "@", value)
        if (has_arrays or is_made) and target not in re.findall(r"[\w%@]+", outside):
            return target
    return None
