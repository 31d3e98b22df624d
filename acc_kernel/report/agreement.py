"""Whether two runs printed the same, apart from their timings and the last digits of sums.

A line is split into numbers and the texts between them. The texts must match. A number may differ
only if the line plainly marks it as a timing, or if the two are very close. Where the marking is in
doubt the outputs differ, and every number that was let through is kept for the user to see.
"""

from __future__ import annotations

import itertools
import math
import re
from typing import Literal, NamedTuple

# Relative. A billion doubles that are summed in another order change by about a part in 10^12,
# while one term too few changes their sum by a part in 10^9.
TOLERANCE = 1e-11

NUMBER = re.compile(r"(?<![\w.])([-+]?(?:\d+\.?\d*|\.\d+)(?:[eEdD][-+]?\d+)?)")
_RATE = r"[kmgt]i?b/s(?:ec)?|[kmgtp]flops|[kmgtp]?(?:fl)?ops?/s(?:ec)?"
_UNIT_WORD = rf"(?:[mun]|milli|micro|nano)?sec(?:ond)?s?|{_RATE}"
_UNIT = rf"(?:[mun\u00b5]?s|{_UNIT_WORD})"
_TIME = r"(?:(?:run|wall)?time|elapsed|speed-?up|bandwidth)"
_UNIT_AFTER = re.compile(rf"(?i)\s*{_UNIT}(?![\w/'])(?!\s*[=:])")
_ONLY_A_UNIT = re.compile(rf"(?i)\s*{_UNIT}\s*")
# `Time (ms):`, `time_s =`, `seconds`, `Mop/s total =`
_UNIT_BEFORE = re.compile(
    rf"(?i)(?:\s[(\[]{_UNIT}[)\]]|{_TIME}(?:[ _]|[ _]in[ _]|[(\[]){_UNIT}[)\]]?"
    rf"|(?<![a-z])(?:seconds|m?secs|{_RATE})(?: total)?)[\s:=]*$"
)
_TIME_BEFORE = re.compile(rf"(?i)(?<![a-z]){_TIME}(?: (?:taken|was|is))?[\s:=]*$")
_WORD_AFTER = re.compile(r"(?i)\s*(?!x\b)[a-z]")


class Excused(NamedTuple):
    """A number that differs, and was let through."""

    why: Literal["timing", "rounding"]
    expected: str
    found: str
    line: str  # as it was found


class Agreement(NamedTuple):
    verdict: str  # "same", "same but for timings", "same within rounding", "differs"
    expected: str = ""  # the first lines that differ
    found: str = ""
    gap: float | None = None  # relative, if what differs there is a real number
    excused: tuple[Excused, ...] = ()


def agreement(expected: str, found: str, tolerance: float = TOLERANCE) -> Agreement:
    if expected == found:
        return Agreement("same")
    excused = []
    lines = (filter(None, map(str.strip, text.splitlines())) for text in (expected, found))
    for one, other in itertools.zip_longest(*lines, fillvalue=""):
        if one == other:
            continue
        left, right = NUMBER.split(one), NUMBER.split(other)
        if [words.split() for words in left[::2]] != [words.split() for words in right[::2]]:
            return Agreement("differs", one, other)
        for at in (at for at in range(1, len(left), 2) if left[at] != right[at]):
            gap = _gap(left[at], right[at])
            if _is_timing(left, at) or _is_timing(right, at):
                excused.append(Excused("timing", left[at], right[at], other))
            elif gap is not None and gap <= tolerance:
                excused.append(Excused("rounding", left[at], right[at], other))
            else:
                return Agreement("differs", one, other, gap)
    if any(each.why == "rounding" for each in excused):
        return Agreement("same within rounding", excused=tuple(excused))
    return Agreement("same but for timings" if excused else "same", excused=tuple(excused))


def _is_timing(parts: list[str], at: int) -> bool:
    """`parts` has a line's texts at the even places, and its numbers at the odd ones."""
    before, after = parts[at - 1][-40:], parts[at + 1]
    is_last = at + 2 == len(parts)
    is_named = bool(_TIME_BEFORE.search(before))
    if _UNIT_AFTER.match(after):
        # In `checksum 12.5 seconds 0.3`, the unit is the name of the next number.
        return is_named or is_last or not _ONLY_A_UNIT.fullmatch(after) or _is_rate(parts, at + 2)
    if is_last and _WORD_AFTER.match(after):  # `time 512 steps`
        return False
    if _UNIT_BEFORE.search(before):
        return not (at > 1 and _ONLY_A_UNIT.fullmatch(before) and _is_timing(parts, at - 2))
    return is_named and not _is_integer(parts[at])


def _is_rate(parts: list[str], at: int) -> bool:
    return bool(re.match(rf"(?i)\s*(?:{_RATE})\b", parts[at + 1]))


def _is_integer(number: str) -> bool:
    return number.lstrip("+-").isdecimal()


def _gap(one: str, other: str) -> float | None:
    """None for integers, which are not rounded."""
    a, b = (float(text.lower().replace("d", "e")) for text in (one, other))
    if (_is_integer(one) and _is_integer(other)) or not math.isfinite(a - b):
        return None
    return abs(a - b) / (max(abs(a), abs(b)) or 1)
