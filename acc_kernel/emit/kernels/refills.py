"""A lone loop whose lanes are refilled (`schedule/refills.py`). It comes out, in short, as

    for (acc::Dealer dealer = {team, trips};;) {
      const acc::Long trip = dealer.deal(!running);
      if (!running && trip < trips) { what is before the loop; running = begun = true; }
      if (!dealer.count(running)) break;
      do {
        if (running) { running = false; while (test) { its body; running = true; break; } }
      } while (dealer.is_busy(running));
      if (begun && !running) { what is after the loop; begun = false; }
    }

The user's `break` leaves `running` false, and a `continue` just makes one more trip.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ... import ir
from ...schedule.plan import Refill

if TYPE_CHECKING:
    from .nests import NestWriter


def write(writer: NestWriter, refill: Refill) -> None:
    out, (axis,), body = writer.out, writer.axes, writer.nest.body
    writer.enter({axis.loop: ir.integer(0)})
    for part in (*refill.before, *refill.after):
        if isinstance(part, ir.Declare):
            out.statement(replace(part, init=None), body)
    flag, begun, dealer = ir.Var("running", ir.BOOL), out.fresh("begun"), out.fresh("dealer")
    out.bind(flag, running := out.fresh(flag.name))
    out.line(f"bool {running} = false, {begun} = false;")
    trips = out.operand(axis.trips)
    with out.braces(f"for (acc::Dealer {dealer} = {{{out.team}, {trips}}};;)"):
        trip = out.constant("trip", f"{dealer}.deal(!{running})")
        with out.braces(f"if (!{running} && {out.operand(trip)} < {trips})"):
            out.statement(ir.assign(ir.ref(axis.loop.var), axis.value(trip)), body)
            out.block(ir.Block(tuple(_undeclared(refill.before))))
            out.line(f"{running} = {begun} = true;")
        out.line(f"if (!{dealer}.count({running})) break;")
        with out.braces("do", f" while ({dealer}.is_busy({running}));"):
            with out.braces(f"if ({running})"):
                out.line(f"{running} = false;")
                out.statement(_one_trip(refill.loop, flag), body)
        with out.braces(f"if ({begun} && !{running})"):
            out.block(ir.Block(tuple(_undeclared(refill.after))))
            out.line(f"{begun} = false;")


def _undeclared(parts: Sequence[ir.Stmt]) -> Iterator[ir.Stmt]:
    for part in parts:
        if not isinstance(part, ir.Declare):
            yield part
        elif part.init:
            yield ir.assign(ir.ref(part.var), part.init, part.pos)


def _one_trip(loop: ir.While, running: ir.Var) -> ir.While:
    """It sets `running` if there may be more trips."""
    goes_on = ir.cast(ir.integer(1) if loop.test_first else loop.condition, ir.BOOL)
    step = [ir.Eval(loop.step, pos=loop.pos)] if loop.step else []
    ending = (*step, ir.assign(ir.ref(running), goes_on, loop.pos), ir.Break())
    return replace(loop, body=ir.Block((loop.body, *ending)))
