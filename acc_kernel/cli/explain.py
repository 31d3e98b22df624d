"""`acc explain`."""

from __future__ import annotations

import argparse
import difflib
import textwrap
from collections.abc import Sequence

from ..explain import entries
from ..flags import OptionError


def main(words: Sequence[str]) -> int:
    purpose = "Says what a diagnostic's code means, with an example. With no code, lists them."
    parser = argparse.ArgumentParser("acc explain", description=purpose)
    parser.add_argument("code", nargs="?", help="such as `race`")
    asked, known = parser.parse_args(words).code, entries()
    if asked is None:
        print(textwrap.fill(", ".join(known), 100, break_on_hyphens=False))
        return 0
    code = asked.strip("[]`").lower().replace("_", "-")
    if code not in known:
        near = difflib.get_close_matches(code, known, 1)
        hint = f"Did you mean `{near[0]}`?" if near else "`acc explain` lists them all."
        raise OptionError(f"There is no code `{asked}`. {hint}")
    entry = known[code]
    print(f"{code}\n\n{entry.text}")
    for title, cell in (("Wrong", entry.wrong), ("Right", entry.right)) if entry.example else ():
        print(f"\n{title}:\n\n{textwrap.indent(cell, '    ')}", end="")
    return 0
