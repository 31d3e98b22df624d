"""What an exercise asks for. docs/instructors.md explains each field."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..report.model import Report


@dataclass(frozen=True)
class Task:
    # The answer.
    prints: str | None = None
    same_as: Report | None = None
    # For each shared variable, a function of shared variables that gives its right value.
    returns: Mapping[str, Callable[..., object]] = field(default_factory=dict)
    # Another input: what to replace in the program's text, or new values for shared variables.
    again_with: Mapping[Any, Any] = field(default_factory=dict)
    in_kernels: Mapping[Any, Any] = field(default_factory=dict)  # replaced only in parallel ones
    then_prints: str | None = None

    # How it is to be computed.
    kernels: int = 1
    parallel: bool = True
    gangs: int = 2
    bytes_at_most: float | None = None
    copies_at_most: int | None = None
    queues: int | None = None
    kernels_at_once: int | None = None
    overlap: bool = False
    silenced: bool = False
    without: str | Iterable[str] = ()
    goals: Mapping[str, Callable[[Report], object]] | None = None

    @property
    def other_input(self) -> dict[Any, Any]:
        return {**self.again_with, **self.in_kernels}

    @property
    def wants_parallel_work(self) -> bool:
        return self.parallel and self.kernels > 0

    @property
    def is_about_queues(self) -> bool:
        return bool(self.queues or self.kernels_at_once or self.overlap)

    @property
    def is_about_copies(self) -> bool:
        return self.bytes_at_most is not None or self.copies_at_most is not None or self.overlap
