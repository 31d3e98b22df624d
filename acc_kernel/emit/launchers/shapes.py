"""The lines with which a launcher chooses a kernel's shape, by the rules of acc_launchers.h."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import reduce

from ... import ir
from ...ir.loops import all_statements
from ...ir.trips import trips_of
from ...schedule.linking import identity
from ...schedule.memory import array_of, has_fixed_memory
from ...schedule.plan import Nest
from ...schedule.regions import Region
from ...schedule.tallies import whole_room
from ..expressions import Module, quoted
from ..kernels.writers import Compiled
from .mapping import Mapper

OWNERS = ("gang", "worker", "thread")  # of private arrays, as `acc_request.bytes` counts them


def _largest(values: Collection[str]) -> str | None:
    return reduce(lambda a, b: f"acc_max({a}, {b})", values) if values else None


class Shaper(Mapper):
    def __init__(self, module: Module, region: Region) -> None:
        super().__init__(module, region)
        self.schedules = region.schedules
        self.on_gpu = region.schedules.settings.device == "gpu"

    def shape(self, compiled: Compiled, sizes: Sequence[str], tallies: Sequence[str]) -> None:
        nests, lines = compiled.nests, self.lines
        if self.region.construct == "serial":
            lines.append("acc_shape shape = {{1, 1, 1}, 1, 1, 0};")
            return
        own = self.schedules.nests_in(compiled.kernel.body)
        by_gangs = [nest for nest in nests if "gang" in nest.levels]
        by_lanes = [nest for nest in nests if nest.run_by == "lane"]
        inner = [nest for nest in by_lanes if nest not in by_gangs]
        in_gangs = [statement for nest in by_gangs for statement in all_statements(nest.body)]
        grid = by_gangs[0].grid if by_gangs and self.on_gpu else None
        trips = self._longest(by_gangs) if all(nest in own for nest in by_gangs) else None
        rows = any(nest.run_by == "worker" for nest in nests)
        gangs = [self._asked(own, "gang", "num_gangs")]
        gangs += [self.argument("num_gangs", "0", d) for d in (1, 2)]
        if self.region.construct == "kernels" and not by_gangs:
            gangs = ["0"]
        copies = [*compiled.kernel.copies, *(copy for nest in by_gangs for copy in nest.copies)]
        parts = list(zip(sizes, compiled.scratch, strict=True))
        owned = [" + ".join(["0", *(s for s, each in parts if each.owner == o)]) for o in OWNERS]
        # Arrays that are reduced make gangs dear, however small they are.
        if any(copy.is_array and copy.op for copy in copies):
            owned[0] += " + 1"
        owned[0] = " + ".join([owned[0], *tallies])
        request = {
            "gangs": f"{{{', '.join(gangs)}}}",
            "workers": self._asked(own, "worker", "num_workers"),
            "lanes": self._asked(own, "vector", "vector_length"),
            "run_by": f"ACC_PER_{by_gangs[0].run_by.upper()}" if by_gangs else "ACC_ONE_GANG",
            "dimensions": max((nest.dimension for nest in by_gangs), default=1),
            "trips": trips or "ACC_UNKNOWN",
            "inner": self._inner_trips(inner if all(n in own for n in inner) else (), trips),
            "has_workers": int(rows or any("vector" not in n.levels for n in by_lanes)),
            "has_lanes": int(any("vector" in nest.levels for nest in nests)),
            "rows": rows + self.region.has_wide_workers(compiled.kernel),
            "outer_coalesced": int(bool(by_gangs) and by_gangs[0].coalesced),
            "conventional": int(self.schedules.settings.conventional),
            "inner_coalesced": int(all(nest.coalesced for nest in inner)),
            "inner_bytes": sum(
                ir.bytes_in(c.target.type) or 0 for n in inner for c in n.copies if c.op
            ),
            "streams": int(any(ir.find(nest.body, ir.Index) for nest in by_gangs)),
            "reduces": int(any(copy.op for copy in copies)),
            "heavy": int(any(isinstance(s, ir.Loop | ir.While) for s in in_gangs)),
            "bytes": f"{{{', '.join(owned)}}}",
        }
        if pairs := [pair for nest in own for pair in nest.overlaps]:
            request["lanes"] = f"{self._are_apart(pairs)} ? {request['lanes']} : 1"
        call = "acc_team_shape(region, &here, &request)"
        if grid:
            counts = self._grid_trips(by_gangs[0])
            if grid.shift and counts[0] != "ACC_UNKNOWN":
                counts[0] += f" + {grid.shift}"
            wide, tall = (self.known(size, hint=True) for size in grid.block)
            request |= {
                "gangs": "{0}",
                "heavy": int(grid.heavy),
                "transposes": int(grid.transposes),
                "scratchpad": compiled.kernel.scratchpad_bytes,
                "refills": int(bool(grid.refill)),
                "tally_row": "tally_row" if any(t.by_rows for t in compiled.kernel.tallies) else 0,
                "lanes": wide or request["lanes"],
                "workers": (tall or 0) if grid.order[1:] else 0,
            }
            rows_along = 2 if grid.deep else 1
            lines.append(
                f"if (tiled) tile[0] = {grid.tile[0]}, tile[{rows_along}] = {grid.tile[1]};"
            )
            call = f"acc_grid_shape(region, &here, &request, {', '.join(counts)}, tile)"
        lines.append(
            f"acc_request request = {{{', '.join(f'.{k} = {v}' for k, v in request.items())}}};"
        )
        lines.append(f"acc_shape shape = {call};")
        lines += ["int in_order = 0;"] if any(nest.guards for nest in nests) else []
        for nest in own:
            if guards := [self.known(guard) or "0" for guard in nest.guards]:
                one_gang = "shape.gangs[0] = shape.gangs[1] = shape.gangs[2] = "
                single = one_gang if "gang" in nest.levels else ""
                message = quoted(
                    f"The loop of line {nest.loops[0].pos.line} ran in sequence: with these "
                    "sizes, its iterations may touch the same elements."
                )
                lines += [
                    f"if (!({' && '.join(guards)})) {{",
                    f"  {single}shape.workers = shape.lanes = in_order = 1;",
                    "  tile[0] = tile[1] = tile[2] = 1;",
                    f'  acc_rt_say(&here, "dependence", "advice", 0, {message});',
                    "}",
                ]
        if grid and grid.tile != (1, 1):
            lines.append("tiled = tile[0] * tile[1] * tile[2] > 1;")

    def tallies(self, compiled: Compiled) -> tuple[list[str], list[str]]:
        """Works out the length of each gang's copy of each table, and of the row that it may be."""
        lengths, row = [], []
        for number, tally in enumerate(compiled.kernel.tallies):
            lengths.append(length := f"tally{number}")
            words = self.words[self.region.variables[identity(tally.var)]]
            table = f"region, {words}, {ir.align_of(tally.element)}"
            whole = whole_room(tally)
            self.lines.append(f"acc_slot {length} = acc_tally_length({table}, {whole});")
            if tally.by_rows:
                x, y, _ = self._grid_trips(compiled.nests[0])
                row.append("tally_row")
                self.lines += [
                    f"acc_slot tally_row = {length} ? 0 : "
                    f"acc_tally_row({table}, {tally.room}, {y}, {x});",
                    f"{length} += tally_row;",
                ]
        return lengths, row

    def is_unshared(self, var: ir.Var) -> str:
        """C's test that none of the region's other variables leads into the array's block."""
        words = self.words[self.region.variables[identity(var)]]
        return f"acc_rt_unshared_bytes(region, {words})"

    def _are_apart(self, pairs: Sequence[tuple[ir.Var, ir.Var]]) -> str:
        if not all(has_fixed_memory(self.region, var) for pair in pairs for var in pair):
            return "0"
        return " && ".join(dict.fromkeys(self.is_unshared(written) for written, _ in pairs))

    def _grid_trips(self, nest: Nest) -> list[str]:
        """Along x, y and z."""
        assert nest.grid
        *rest, x = (nest.loops[number] for number in nest.grid.order)
        return [self._trips(loops) or "ACC_UNKNOWN" for loops in ([x], rest[-1:], rest[:-1])]

    def _trips(self, loops: Sequence[ir.Loop]) -> str | None:
        one: ir.Expr = ir.Const(1, type=ir.LONG)
        return self.known(
            reduce(lambda total, loop: ir.binary("*", total, trips_of(loop)), loops, one), hint=True
        )

    def _longest(self, nests: Sequence[Nest]) -> str | None:
        counts = [self._trips(nest.loops) for nest in nests]
        known = [count for count in counts if count]
        return _largest(known) if all(counts) else None

    def _inner_trips(self, nests: Sequence[Nest], outer: str | None) -> str:
        """Where the bounds are in an array, as for sparse rows, the arrays' sizes give the mean."""
        if known := self._longest(nests):
            return known
        means = []
        for nest in nests if outer else ():
            loop = nest.loops[-1]
            if not (ir.find(loop.start, ir.Index) or ir.find(loop.stop, ir.Index)):
                continue
            for index in ir.find(nest.body, ir.Index):
                var, size = array_of(index), ir.bytes_in(index.type)
                variable = var and self.region.variables.get(identity(var))
                is_walked = loop.var in ir.free_variables(index) and not any(
                    ir.find(subscript, ir.Index) for subscript in index.subscripts
                )
                if is_walked and variable and variable in self.words and size:
                    means.append(
                        f"acc_mean_trips(region, {self.words[variable]}[0], {size}, {outer})"
                    )
        return _largest(dict.fromkeys(means)) or "ACC_UNKNOWN"

    def _asked(self, nests: Sequence[Nest], level: str, clause: str) -> str:
        """The size that the construct's clause asks for, or else one of its loops; or 0."""
        directives = [loop.directive for nest in nests for loop in nest.loops if loop.directive]
        arguments = [a for each in directives for c in each.all(level) for a in c.arguments]
        given = (self.known(a.expr, hint=True) for a in arguments if a.key in ("num", "length"))
        return self.argument(clause, next(filter(None, given), "0"))
