"""Whether two runs printed the same, apart from their timings and the last digits of sums."""

from __future__ import annotations

import itertools
import math
import re
from typing import NamedTuple

TOLERANCE = 1e-6  # relative: a parallel sum rounds in another order

_NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?)")
_TIMED_AFTER = re.compile(
    r"(?i)\s*(?:s|[mun\u00b5]s|\w*sec(?:ond)?s?|[kmgt]i?b/s|\w?flop(?:/?s)?)\b(?!\s*[=:])"
)
_TIMED_BEFORE = re.compile(
    r"(?i)(?:(?<![a-z])(?:(?:run|wall)?time|seconds|secs|elapsed|took|speed-?up|bandwidth|\w?flop/?s)"
    r"(?: (?:taken|was|is))?|\((?:[mu]?s|sec|[kmgt]b/s)\))[\s:=]*$"
)


class Agreement(NamedTuple):
    verdict: str  # "same", "same but for timings", "same within rounding", "differs"
    expected: str = ""  # the first lines that differ
    found: str = ""


def agreement(expected: str, found: str) -> Agreement:
    if expected == found:
        return Agreement("same")
    verdicts = set()
    lines = ([line for line in text.splitlines() if line.strip()] for text in (expected, found))
    for one, other in itertools.zip_longest(*lines, fillvalue=""):
        if one != other:
            verdicts |= _differences(one, other)
            if "differs" in verdicts:
                return Agreement("differs", one.strip(), other.strip())
    ranked = ("same within rounding", "same but for timings")
    return Agreement(next((verdict for verdict in ranked if verdict in verdicts), "same"))


def _differences(one: str, other: str) -> set[str]:
    left, right = _NUMBER.split(one), _NUMBER.split(other)
    if [words.split() for words in left[::2]] != [words.split() for words in right[::2]]:
        return {"differs"}
    found = set()
    for at in range(1, len(left), 2):
        if left[at] == right[at]:
            continue
        if _TIMED_BEFORE.search(left[at - 1][-40:]) or _TIMED_AFTER.match(left[at + 1]):
            found.add("same but for timings")
        else:
            found.add("same within rounding" if _close(left[at], right[at]) else "differs")
    return found


def _close(one: str, other: str) -> bool:
    if one.lstrip("+-").isdecimal() and other.lstrip("+-").isdecimal():
        return False
    a, b = (float(text.lower().replace("d", "e")) for text in (one, other))
    return math.isclose(a, b, rel_tol=TOLERANCE)
