"""Whether a port's output is the serial program's: both streams, the exit status, and its files.

`report.agreement` lets timings and small roundings through. A port reorders sums and fuses
multiplications, so three more kinds of number may differ here, and the user is shown each.
"""

from __future__ import annotations

import array
import itertools
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ..report.agreement import NUMBER, agreement

# Long sums of doubles near 1 leave residues under this, such as `error 2.2e-14`.
_RESIDUE = 1e-11


@dataclass(frozen=True)
class Output:
    status: int | None
    parts: Mapping[str, str | bytes]  # by what a message calls them; a file of text is decoded

    @property
    def is_empty(self) -> bool:
        return not any(self.parts.values())


class Excuse(NamedTuple):
    why: str
    expected: str
    found: str


@dataclass
class Comparison:
    difference: str = ""  # the first, as a clause
    excuses: list[Excuse] = field(default_factory=list)  # lines that differ, and were let through


def compare(serial: Output, port: Output, again: Output | None, tolerance: float) -> Comparison:
    """`again` is a second serial run. What differs between the two serial runs is not compared."""
    result = Comparison()
    if serial.status != port.status:
        return Comparison(f"it ends with status {port.status}, not {serial.status}")
    for name in {**serial.parts, **port.parts}:
        expected, found = serial.parts.get(name), port.parts.get(name)
        other = again.parts.get(name) if again else expected
        if expected == found:
            continue
        if isinstance(expected, str) and isinstance(found, str) and isinstance(other, str):
            lines = itertools.zip_longest(*map(_lines, (expected, found, other)), fillvalue="")
            for wanted, given, repeated in lines:
                if (why := _excuse(wanted, given, repeated, tolerance)) is None:
                    shown = f"`{near(given, wanted)}` for `{near(wanted, given)}`"
                    return Comparison(f"{name} has {shown}")
                result.excuses += [Excuse(why, wanted, given)] if why else []
        elif (
            isinstance(expected, bytes)
            and isinstance(found, bytes)
            and _are_close(expected, found, tolerance)
        ):
            result.excuses.append(Excuse("rounding", name, name))
        else:
            return Comparison(f"{name} differs")
    return result


def _lines(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, text.splitlines()))


def near(line: str, other: str) -> str:
    """The part of a long line around its first difference from the other."""
    pairs = enumerate(itertools.zip_longest(line, other))
    at = next((at for at, (a, b) in pairs if a != b), 0)
    return line if len(line) <= 80 else f"...{line[max(at - 30, 0) : at + 30]}..."


def _excuse(expected: str, found: str, again: str, tolerance: float) -> str | None:
    """Why the lines count as the same: "" if they are, or differ in timings. Else None."""
    if expected == found:
        return ""
    wanted, given, repeated = (NUMBER.split(line) for line in (expected, found, again))
    reasons = []
    if len(wanted) == len(given):
        for at in range(1, len(wanted), 2):
            if len(repeated) == len(wanted) and repeated[at] != wanted[at]:
                reasons.append("it changes from one serial run to the next")
            elif wanted[at] != given[at] and _is_rounding(wanted[at], given[at]):
                reasons.append("rounding")
            else:
                continue
            given[at] = wanted[at]
    verdict = agreement(expected, "".join(given), tolerance).verdict
    if verdict == "differs":
        return None
    if agreement(expected, found, 0).verdict != "differs":
        return ""
    return reasons[0] if reasons else "rounding"


def _is_rounding(one: str, other: str) -> bool:
    """Whether two real numbers are both residues, or one apart in their last printed digit."""
    found = re.fullmatch(r"[-+]?(\d*)\.(\d+)(?:[eEdD]([-+]?\d+))?", one)
    a, b = (float(text.lower().replace("d", "e")) for text in (one, other))
    if max(abs(a), abs(b)) < _RESIDUE:
        return True
    if not found or len((found[1] + found[2]).lstrip("0")) < 3:
        return False  # with so few digits, one more or less is a real difference
    return abs(a - b) <= 1.5 * 10.0 ** min(int(found[3] or 0) - len(found[2]), 300)


def _are_close(expected: bytes, found: bytes, tolerance: float) -> bool:
    """Whether they differ only as real numbers do, of some one size, byte order and alignment."""
    if len(expected) != len(found):
        return False
    for kind, offset in (("d", 0), ("d", 4), ("f", 0)):
        size = array.array(kind).itemsize
        end = offset + (len(expected) - offset) // size * size
        if expected[:offset] + expected[end:] != found[:offset] + found[end:]:
            continue
        ours, theirs = (array.array(kind, data[offset:end]) for data in (expected, found))
        for _ in ("this machine's order", "the other"):
            pairs = [
                (a, b)
                for a, b in zip(ours, theirs, strict=True)
                if a != b and not (a != a and b != b)
            ]
            # A field's small values carry the roundings of its large ones.
            scale = max((abs(a) for a, _ in pairs), default=0.0)
            is_plausible = math.isfinite(scale) and _RESIDUE**2 < scale < _RESIDUE**-2
            if is_plausible and all(
                abs(a - b) <= max(tolerance * scale, _RESIDUE) for a, b in pairs
            ):
                return True
            ours.byteswap()
            theirs.byteswap()
    return False
