"""Fortran's calls with no interface, fitted to the routines of other files once all are known.

`call s(a(1,j))` passes one number or the rest of the array: only the definition of `s` tells.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from .. import ir
from ..ir.program import Unit


def associated(units: Sequence[Unit]) -> list[Unit]:
    routines = {name: routine for unit in units for name, routine in unit.routines.items()}

    def fitted(node: ir.Node) -> ir.Node:
        if not isinstance(node, ir.Call) or node.name not in routines:
            return node
        pairs = list(zip(routines[node.name].params, node.args, strict=False))
        args = (*(_argument(*pair) for pair in pairs), *node.args[len(pairs) :])
        return node if args == node.args else replace(node, args=args)

    def changed(unit: Unit) -> Unit:
        calling = (s for s in unit.sites if s.body and ir.find(s.body, ir.Call))
        sites = {s: replace(s, body=ir.rewrite(s.body, fitted)) for s in calling if s.body}
        own = {name: ir.rewrite(routine, fitted) for name, routine in unit.routines.items()}
        return replace(unit.with_sites(sites), routines=own)

    return [changed(u) if u.language == "fortran" and len(units) > 1 else u for u in units]


def _argument(param: ir.Var, arg: ir.Expr) -> ir.Expr:
    if param.type == ir.Pointer(arg.type) and ir.is_designator(arg):
        return ir.AddressOf(arg, type=param.type, pos=arg.pos)
    if param.by_reference and arg.type == ir.Pointer(param.type):
        return ir.Index(arg, (ir.integer(0),), type=param.type, pos=arg.pos)
    return arg
