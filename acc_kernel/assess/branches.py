"""Branches that a constant turns on or off, made to depend on a value that is not known.

    for (k = 0; k < 4; k++) if (FORCING == WAVES) force[i] += 1;

is parallel in a build with another `FORCING`. But a directive stays in the text when that changes.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from .. import ir
from ..ir.program import Capture, Site, Unit


def for_any_build(unit: Unit, texts: Mapping[str, str]) -> Unit:
    """A branch that may print is left as it is, since it is likely there for debugging."""
    return unit.with_sites({site: _opened(site, unit, texts) for site in unit.sites})


def _opened(site: Site, unit: Unit, texts: Mapping[str, str]) -> Site:
    switches: dict[ir.Expr, ir.Var] = {}

    def change(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.If) or (value := ir.constant_of(node.condition)) is None:
            return node
        off = node.otherwise if value else node.then
        line = texts.get(node.pos.file, "").split("\n")[node.pos.line - 1 : node.pos.line]
        is_typed = re.search(r"(?i)if\s*\((?!\s*(\d+|\.?(true|false)\.?)\s*\))", "".join(line))
        if not is_typed or (off and not _only_computes(off, unit)):
            return node
        switch = switches.setdefault(node.condition, ir.Var("switch", ir.INT, synthetic=True))
        return replace(node, condition=ir.binary(">", ir.ref(switch), ir.integer(0)))

    body = site.body and ir.rewrite(site.body, change)
    captures = (*site.captures, *(Capture(var, "0", by_value=True) for var in switches.values()))
    return replace(site, body=body, captures=captures) if switches else site


def _only_computes(code: ir.Node, unit: Unit) -> bool:
    """Whether it, with all that it calls, is in this unit and has no message."""
    bodies, seen = [code], set[str]()
    for body in bodies:
        names = {call.name for call in ir.find(body, ir.Call)} - seen
        if ir.find(body, ir.String) or not names <= unit.routines.keys():
            return False
        seen |= names
        bodies += (unit.routines[name].body for name in names)
    return True
