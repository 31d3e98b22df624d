"""Glue for module variables and common blocks: their `declare`, and their use in routines."""

from __future__ import annotations

from ... import ir
from ...ir.program import Capture, Global
from . import glue, variables
from .context import Context
from .designators import describer
from .hosttext import HostText
from .routines import Program
from .scopes import ScopingUnit
from .sites import new_site
from .syntax import child


class Globals:
    def __init__(self, program: Program, host: HostText) -> None:
        self.program, self.host = program, host
        self.opened: set[ScopingUnit] = set()

    def declare(self, module: ScopingUnit) -> None:
        for directive in (d for d in module.directives if d.name == "declare"):
            cx = Context(self.program, module)
            site = new_site(cx, directive, directive.last_line)
            self.program.unit.sites.append(site)
            inputs = list(site.inputs())
            self._add(module, glue.slots_procedure(f"{site.symbol}_slots", inputs, describer(cx)))

    def locate(self) -> None:
        """Add a procedure for each global that a routine uses, to say where it is."""
        unit = self.program.unit
        for routine in unit.routines.values():
            for var in ir.free_variables(routine):
                if var.link_name and var.link_name not in unit.globals:
                    unit.globals[var.link_name] = self._global(var)

    def _global(self, var: ir.Var) -> Global:
        program, symbol = self.program, self.program.symbols[var]
        name = f"{program.request.symbol_prefix}global{len(program.unit.globals)}"
        cx = Context(program, symbol.scope, pos=symbol.pos)
        capture = Capture(var, symbol.name, by_value=isinstance(var.type, ir.Pointer))
        if symbol.common is not None:
            if symbol.is_deferred:
                message = (
                    f"A device routine cannot use `{symbol.name}`, a pointer in a common block."
                )
                raise cx.refuse(message, symbol.name)
            offset, size = variables.common_offset(cx, symbol)
            block = [f"integer(1) :: acc__bytes({size})", f"common /{symbol.common}/ acc__bytes"]
            place = glue.Designator(f"acc__bytes({offset + 1})")
            self.host.appendix += glue.slots_procedure(name, [capture], lambda _: place, block)
        elif symbol.scope.item and symbol.scope.item.source is program.source:
            self._add(symbol.scope, glue.slots_procedure(name, [capture], describer(cx)))
        else:
            use = [f"use {symbol.scope.name}, only: {symbol.name}"]
            self.host.appendix += glue.slots_procedure(name, [capture], describer(cx), use)
        return Global(name, capture, symbol.has("declared"))

    def _add(self, module: ScopingUnit, procedure: list[str]) -> None:
        """Only a module's own procedure can see its private variables."""
        assert module.item
        if module not in self.opened and not child(module.item.tree, "internal_procedures"):
            procedure = ["contains", *procedure]
        self.opened.add(module)
        self.host.before[module.item.last_row] += procedure
