"""Each gang's copies of the tables that `schedule/tallies.py` has found."""

from __future__ import annotations

from ... import ir
from ...schedule.linking import identity
from ...schedule.plan import Tally
from .function import Function
from .privates import OPERATORS


def open_copies(out: Function, tallies: tuple[Tally, ...]) -> None:
    """Declares and clears them, as the kernel starts."""
    memory = "acc::launch_memory()"
    for number, tally in enumerate(tallies):
        var, type = tally.var, out.types.name(tally.element)
        out.comment(f"This gang's own copy of `{var.name}`, if the launcher gives it a length")
        out.shared_bytes += tally.room * ir.align_of(tally.element)
        first = out.place(ir.ref(var)) + (".first" if isinstance(var.type, ir.View) else "")
        first += " + blockIdx.y * args.acc_tally_row" if tally.by_rows else ""
        name = out.tallies[identity(var)] = out.fresh(f"{var.name}_tally")
        parts = f"{first}, ({type} *){memory}, args.acc_tally{number}"
        out.line(f"const acc::Tally<{type}> {name} = {{{parts}}};")
        memory = f"{name}.end()"
        out.line(f"{name}.clear({out.team}, {OPERATORS[tally.op]});")
    if tallies:
        out.barrier()


def close_copies(out: Function, tallies: tuple[Tally, ...]) -> None:
    """Combines them into the tables, as the kernel ends."""
    if tallies:
        out.barrier()
    for tally in tallies:
        out.line(f"{out.tallies[identity(tally.var)]}.hand_in({out.team}, {OPERATORS[tally.op]});")
