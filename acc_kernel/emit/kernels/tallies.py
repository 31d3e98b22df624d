"""Each gang's copies of the tables that `schedule/tallies.py` has found."""

from __future__ import annotations

from ... import ir
from ...schedule.linking import identity
from ...schedule.plan import Tally
from .function import Function
from .privates import OPERATORS


def open_copies(out: Function, tallies: tuple[Tally, ...]) -> None:
    """Declares and clears them, as the kernel starts."""
    for number, tally in enumerate(tallies):
        var, type = tally.var, out.types.name(tally.element)
        out.comment(f"This gang's own copy of `{var.name}`, if the launcher gives it a length")
        own = out.array(f"{var.name}_own", tally.element, ir.integer(tally.room)).text
        first = out.place(ir.ref(var)) + (".first" if isinstance(var.type, ir.View) else "")
        name = out.tallies[identity(var)] = out.fresh(f"{var.name}_tally")
        out.line(f"const acc::Tally<{type}> {name} = {{{first}, {own}, args.acc_tally{number}}};")
        out.line(f"{name}.clear({out.team}, {OPERATORS[tally.op]});")
    if tallies:
        out.barrier()


def close_copies(out: Function, tallies: tuple[Tally, ...]) -> None:
    """Combines them into the tables, as the kernel ends."""
    if tallies:
        out.barrier()
    for tally in tallies:
        out.line(f"{out.tallies[identity(tally.var)]}.hand_in({out.team}, {OPERATORS[tally.op]});")
