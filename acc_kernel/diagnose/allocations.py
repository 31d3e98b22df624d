"""How many elements a C or C++ pointer is given, in the words of the line that allocates them."""

from __future__ import annotations

import re

ALLOCATION = r"\s*=\s*(?:\((?:[^()]|\(\*\))*\)\s*)?(?:[mc]alloc\s*\(|new\s+[\w: ]+\[)"


def allocated_count(name: str, line: str) -> str | None:
    """`n*n`, from a line such as `double *a = malloc(n * n * sizeof *a);`.

    Of a pointer to rows, `double (*a)[m]`, it counts the rows.
    """
    name = re.escape(name)
    if not (found := re.search(rf"\b{name}(?P<row>\)(?:\[[^][]*\])+)?{ALLOCATION}", line)):
        return None
    rest, is_new = line[found.end() :], found[0].endswith("[")
    # `malloc(n * m * sizeof(double))` counts numbers.
    if found["row"] and not (is_new or re.match(rf"[^;]*sizeof[\s(]*\*\s*{name}\b", rest)):
        return None
    return count_from(rest, is_new)


def count_from(arguments: str, is_new: bool) -> str | None:
    """`n*n`, from the text that follows `malloc(`, such as `n * n * sizeof *a), *b = 0;`."""
    factors, depth = [""], 0
    for character in re.sub(r"sizeof\s*\*", "sizeof ", arguments):
        depth += (character in "([") - (character in ")]")
        if depth < 0:
            break
        if depth == 0 and character in "*,":
            factors.append("")
        else:
            factors[-1] += character
    sizes = [each.strip() for each in factors if not each.strip().startswith("sizeof")]
    if depth >= 0 or len(factors) - len(sizes) != (not is_new) or "sizeof" in "".join(sizes):
        return None
    is_calloc = len(sizes) == 1 and "," in arguments.partition("sizeof")[0]
    if is_new or is_calloc:
        return f"({sizes[0]})" if is_calloc and re.search("[-+<]", sizes[0]) else "*".join(sizes)
    return "*".join(sizes) if all(re.fullmatch(r"\w+|\(.*\)\s*\w*", s) for s in sizes) else None
