"""What a check says: each goal, met or still wanted."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..report.html.markup import NO_FORMULAS, prose, tag


class Goal(NamedTuple):
    text: str  # what the run did, if it is met; or else what it must do, and what it did instead
    met: bool


def goal(met: object, done: str, wanted: str) -> Goal:
    return Goal(done if met else wanted, bool(met))


@dataclass(frozen=True, repr=False)
class Verdict:
    """True if every goal is met, so a grader can `assert` it."""

    goals: tuple[Goal, ...]
    untested: tuple[str, ...] = ()  # what the check could not find out, and why

    def __bool__(self) -> bool:
        return all(each.met for each in self.goals)

    def __repr__(self) -> str:
        return "\n".join([self._title(), *self._lines()])

    def _repr_html_(self) -> str:
        lines = (tag("div", prose(line)) for line in self._lines())
        style = f"border-left:4px solid {'#2e8540' if self else '#c77700'};padding:4px 10px"
        return str(tag("div", tag("b", self._title()), lines, style=style, class_=NO_FORMULAS))

    def _title(self) -> str:
        return "Solved." if self else "Not yet."

    def _lines(self) -> list[str]:
        marked = [f"{'✓' if met else '✗'} {text}" for text, met in self.goals]
        return marked + [f"○ {text}" for text in self.untested]


def refusal(text: str) -> Verdict:
    """For a run that cannot be judged at all."""
    return Verdict((Goal(text, False),))
