"""What each diagnostic's code means. The text is docs/codes.md, which the package links to."""

from __future__ import annotations

import functools
import re
from dataclasses import dataclass
from importlib import resources


@dataclass(frozen=True)
class Entry:
    code: str
    text: str
    example: tuple[str, ...]  # the lines of a cell, each after a "-", a "+" or a space

    @property
    def wrong(self) -> str:
        return "".join(f"{line[1:]}\n" for line in self.example if line[:1] != "+")

    @property
    def right(self) -> str:
        return "".join(f"{line[1:]}\n" for line in self.example if line[:1] != "-")


@functools.cache
def entries() -> dict[str, Entry]:
    page = resources.files(__package__).joinpath("codes.md").read_text(encoding="utf-8")
    found = {}
    for code, body in re.findall(r"(?ms)^## (\S+)\n(.*?)(?=^## |\Z)", page):
        text, _, example = body.partition("```diff\n")
        found[code] = Entry(code, text.strip(), tuple(example.partition("```")[0].splitlines()))
    return found
