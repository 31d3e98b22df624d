"""Dataclasses that mypy holds unchanged, for what the translator makes by the hundred thousand."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, dataclass_transform

T = TypeVar("T")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def statically_frozen(*, eq: bool = True) -> Callable[[type[T]], type[T]]:
    """Like `dataclass(frozen=True)`, but it is mypy that refuses an assignment to a field.

    Nothing refuses it at run time, because that check makes each object
    several times as slow to create.
    """
    return dataclass(eq=eq, unsafe_hash=eq)
