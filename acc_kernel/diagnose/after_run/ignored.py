"""Comments that silence a code on one line: `// acc-ignore: race`, `! acc-ignore: stale-host`."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from ...diagnostics import Diagnostic

_COMMENT = re.compile(r"(?i)(?://|/\*|!|^[c*]\s).*?\bacc-ignore\b:?((?:[\s,]*[a-z][a-z-]*)*)")


def unsilenced(diagnostics: Iterable[Diagnostic], sources: Mapping[str, str]) -> list[Diagnostic]:
    """An error cannot be silenced. A comment on a line of its own is about the next line."""
    silenced: set[tuple[str, int, str]] = set()
    for file, text in sources.items():
        for number, line in enumerate(text.split("\n") if "acc-ignore" in text.lower() else (), 1):
            if found := _COMMENT.search(line):
                alone = not line[: found.start()].strip()
                codes = re.findall(r"[a-z-]+", found[1].lower())
                silenced.update((file, number + alone, code) for code in codes)
    return [
        d
        for d in diagnostics
        if d.severity == "error" or (d.pos.file, d.pos.line, d.code) not in silenced
    ]
