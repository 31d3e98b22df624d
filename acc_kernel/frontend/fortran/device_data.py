"""CUDA Fortran's device variables, which a program may declare under `-cuda` but not use.

OpenACC programs declare them beside their other variables, for a library that only some builds
have. The host compiler is given an ordinary variable, which nothing can then tell apart.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from ...diagnostics import refuse
from ...source.dialect import without_device_attribute
from .hosttext import HostText
from .reader import Statement, without_strings
from .scopes import ScopingUnit

_ATTRIBUTE = ("device", "attributes(device)")  # in a declaration, and as a statement
_VARIABLE = re.compile(r"(%\s*)?\b[a-z]\w*", re.I)


def declare_for_host(scopes: Sequence[ScopingUnit], host: HostText) -> None:
    """Takes the attribute out of the host's text, and refuses each use of such a variable."""
    for scope in scopes:
        assert scope.item
        for dummy in scope.dummies:
            if dummy.has(*_ATTRIBUTE):
                raise _refusal(dummy.name, scope.item.statement)
        for index, part in enumerate(scope.item.body):
            statements = host.statements[part.row : part.last_row + 1]
            if index >= scope.first_action or part.sentinel:
                for statement in statements:
                    for name in _device_variables(scope, statement):
                        raise _refusal(name, statement)
            elif (plain := without_device_attribute(part.statement.text)) != part.statement.text:
                host.texts[part.row] = plain


def _device_variables(scope: ScopingUnit, statement: Statement) -> Iterator[str]:
    code = without_strings(statement.text)
    names = (found[0] for found in _VARIABLE.finditer(code) if not found[1])
    return (name for name in names if scope.has(name, *_ATTRIBUTE))


def _refusal(name: str, statement: Statement) -> Exception:
    return refuse(
        statement.pos,
        f"`{name}` is a `device` variable of CUDA Fortran, which is not supported. Remove that "
        f"attribute, and put `{name}` on the device with `!$acc enter data create`.",
    )
