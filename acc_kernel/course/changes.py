"""Another input for a program, made by replacing pieces of its text.

`{5000: 700}` turns `radius = 5000` into `radius = 700`, and leaves `15000` alone. A piece may also
be replaced only where it stands in a parallel kernel. The other input's answer then comes out only
if that kernel does the work, and not if the host does it beside a kernel that is there for show.
A piece that is its own replacement shields its text: `{"- 1": "- 1", "-": "+"}` leaves `n - 1`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from ..diagnostics import Pos
from ..report.model import Report
from .goals import is_shared_out


class Changes:
    """To the sources of `report`."""

    def __init__(
        self, report: Report, anywhere: Mapping[Any, Any], in_kernels: Mapping[Any, Any]
    ) -> None:
        self._sources = report.sources
        self._kernels = report.kernels
        self._device_lines = {(pos.file, pos.line) for pos in report.cuda_origins if pos}
        self._pieces = [(str(old), str(new)) for old, new in {**anywhere, **in_kernels}.items()]
        self._only_in_kernels = set(map(str, in_kernels))
        # One pattern for all, so that no new text is replaced in its turn.
        pattern = "|".join(f"({_token(old)})" for old, _ in self._pieces)
        self._pattern = re.compile(pattern, re.IGNORECASE if report.language == "fortran" else 0)

    def lost(self) -> list[str]:
        """The pieces that are nowhere to be replaced."""
        found = {old for name in self._sources for _, old, _ in self._places(name)}
        return [old for old, new in self._pieces if old not in found and old != new]

    def texts(self) -> dict[str, str]:
        """Each source, with its pieces replaced."""
        texts = dict(self._sources)
        for name in texts:
            for match, _, new in reversed(list(self._places(name))):
                texts[name] = texts[name][: match.start()] + new + texts[name][match.end() :]
        return texts

    def _places(self, name: str) -> Iterator[tuple[re.Match[str], str, str]]:
        text = self._sources[name]
        for match in self._pattern.finditer(text) if self._pieces else ():
            old, new = self._pieces[(match.lastindex or 0) - 1]
            pos = Pos(name, text.count("\n", 0, match.start()) + 1)
            if old not in self._only_in_kernels or self._runs_in_parallel(pos):
                yield match, old, new

    def _runs_in_parallel(self, pos: Pos) -> bool:
        """Device code outside every kernel is a routine that one of them calls."""
        if around := [kernel for kernel in self._kernels if kernel.has(pos)]:
            return any(kernel.launches and is_shared_out(kernel) for kernel in around)
        return (pos.file, pos.line) in self._device_lines


def _token(old: str) -> str:
    """A pattern for `old` with any spacing, but not as a part of a longer name or number.

    A number may have a suffix, as in `0.55d0`.
    """
    start = r"(?<![\w.])" if old[0].isalnum() else ""
    end = r"(?![\d.])" if old[-1].isdigit() else r"(?!\w)" if old[-1].isalpha() else ""
    words = re.findall(r"[\w.]+|\S", old)
    return start + r"[ \t]*".join(map(re.escape, words)) + end
