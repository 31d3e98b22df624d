"""The words for a nest, which the notes, the kernels' comments and `--dump` have in common."""

from __future__ import annotations

from collections.abc import Sequence

from .. import ir
from .plan import Nest


def listed(names: Sequence[str]) -> str:
    """Joins names as in "`i`, `j` and `k`"."""
    quoted = [f"`{name}`" for name in names]
    return " and ".join(filter(None, [", ".join(quoted[:-1]), *quoted[-1:]]))


def subject_of(loops: Sequence[ir.Loop]) -> str:
    """The start of a sentence about them: "Loops `i` and `j`", or "The array assignment"."""
    if loops[0].origin:
        name = called(loops[0])
        return name[0].upper() + name[1:]
    names = [loop.var.name for loop in loops if not loop.origin]
    inside = dict.fromkeys(f" and {called(loop)}" for loop in loops if loop.origin)
    return f"{'Loops' if len(names) > 1 else 'Loop'} {listed(names)}{''.join(inside)}"


def called(loop: ir.Loop) -> str:
    """Its counter or, if the user wrote no loop, what it stands for."""
    if not loop.origin:
        return f"`{loop.var.name}`"
    return loop.origin if loop.origin[0] == "`" else f"the {loop.origin}"


def levels_of(nest: Nest) -> str:
    """Its levels as a directive would name them."""
    gang = f"gang(dim:{nest.dimension})" if nest.dimension > 1 else "gang"
    return ", ".join(gang if level == "gang" else level for level in nest.levels) or "seq"
