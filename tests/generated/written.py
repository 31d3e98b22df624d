"""The valid test programs that are files: those in cases/ and programs/ that have a `.out`."""

import re
from dataclasses import dataclass
from pathlib import Path

from acc_kernel.source.sources import language_of_name

TESTS = Path(__file__).parent.parent


@dataclass(frozen=True)
class Written:
    path: Path
    arguments: str = ""

    @property
    def language(self):
        return language_of_name(self.path.name)

    @property
    def lines(self):
        return self.path.read_text(errors="replace").splitlines()

    @property
    def output(self):
        return self.path.with_suffix(".out").read_text()

    def run(self, worker, lines, **options):
        """Runs `lines` in its place: as a cell, in its folder and with its options."""
        comment = re.search(r"(?m)^(?://|/\*|!) *acc: (.*?)(?:\*/)?$", "\n".join(lines[:5]))
        text = "\n".join([*lines, ""])
        own = {
            "lang": self.language,
            "flags": comment[1] if comment else "",
            "args": self.arguments,
        }
        return worker.run(text, self.path.parent, **own, **options)


def written_in(folder):
    paths = sorted((TESTS / folder).rglob("*"))
    return [
        Written(p) for p in paths if language_of_name(p.name) and p.with_suffix(".out").exists()
    ]


PROGRAMS = [*written_in("cases"), *written_in("programs")]
