"""The host program: the user's lines, with glue before, after or in place of statements."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from .preprocess import mark
from .reader import Statement


class HostText:
    """Edits are kept by the statement's row. A statement that is not edited keeps its own lines."""

    def __init__(self, statements: Sequence[Statement]) -> None:
        self.statements = statements
        self.before: defaultdict[int, list[str]] = defaultdict(list)
        self.after: defaultdict[int, list[str]] = defaultdict(list)
        self.texts: dict[int, str] = {}
        self.appendix: list[str] = []
        used = {statement.label for statement in statements}
        self.labels = (label for label in range(99999, 0, -1) if label not in used)

    def text(self, row: int) -> str:
        return self.texts.get(row, self.statements[row].text)

    def substitute(self, row: int, pattern: str, replacement: str) -> None:
        self.texts[row] = re.sub(pattern, replacement, self.text(row), flags=re.I)

    def render(self) -> str:
        lines, expected = [], ("", 0)
        for text, file, number in self._lines():
            if (file, number) != expected:
                lines.append(mark(file, number))
            lines.append(text)
            expected = (file, number + 1)
        return "\n".join([*lines, *self.appendix, ""])

    def _lines(self) -> Iterator[tuple[str, str, int]]:
        edited = self.before.keys() | self.after.keys() | self.texts.keys()
        for chunk, group in groupby(
            range(len(self.statements)), lambda r: self.statements[r].chunk
        ):
            rows = list(group)
            if chunk.lines is not None and edited.isdisjoint(rows):
                yield from chunk.lines
                continue
            for row in rows:
                statement = self.statements[row]
                text = self.text(row)
                if chunk.sentinel:
                    text = text and f"!${chunk.sentinel} {text}"
                parts = list(filter(None, [*self.before[row], text, *self.after[row]]))
                # An OpenMP construct that starts with a `block` would end with it.
                follows_openmp = row > 0 and self.statements[row - 1].chunk.sentinel == "omp"
                if (statement.label or follows_openmp) and self.before[row]:
                    parts.insert(0, "continue")
                if statement.label:
                    parts[0] = f"{statement.label} {parts[0]}"
                yield from ((part, *statement.pos[:2]) for part in parts)
