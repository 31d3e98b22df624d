"""A nest on a GPU's three-dimensional grid. With tiles of four rows it comes out, in short, as

    for (y = acc::first_row(4); y < ny; y += acc::all_rows(4))
      for (x = acc::first_column(1); x < nx; x += acc::all_columns(1)) {
        if (args.acc_tiled && ny - y > 3) { four iterations, interleaved; continue; }
        for (the rows that are left) one plain iteration;
      }

Only the tile relies on what the launcher has tested. The plain iterations are right in any launch.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, NamedTuple

from ... import ir
from ...schedule.linking import identity
from ...schedule.memory import can_write_twice
from ...schedule.plan import WARP, Grid
from . import tiles
from .alignment import if_aligned, widely_loaded

if TYPE_CHECKING:
    from .nests import Axis, NestWriter


class _End(NamedTuple):
    """The end of a loop over one dimension of the grid, and the type that counts up to it."""

    text: str
    type: str

    def after(self, first: str, count: str) -> _End:
        return _End(f"acc::next({first}, {count}, {self.text})", self.type)


class GridWriter:
    def __init__(self, writer: NestWriter, grid: Grid) -> None:
        self.writer, self.out, self.grid = writer, writer.out, grid
        *rest, self.x = (writer.axes[number] for number in grid.order)
        self.y, self.planes = rest[-1:], rest[:-1]
        self.tall = self.planes if grid.deep else self.y  # the loop along which a tile's rows lie
        self.nx, self.n_tall = self._end([self.x], grid.shift), self._end(self.tall)
        # Unless one load fetches them all, a thread's columns lie a warp apart, so that each
        # access of the warp is contiguous.
        self.gap = 1 if grid.adjacent else WARP
        self._loops = ExitStack()
        self._common: tiles.Trips = {}  # of the loops in which a tile has one iteration

    def write(self) -> None:
        out, grid = self.out, self.grid
        columns, rows = (f"(args.acc_tiled ? {n} : 1)" if n > 1 else "1" for n in grid.tile)
        with self._loops:
            row = self._open_rows(rows)
            x = self._open_columns(columns)
            if grid.tile != (1, 1):
                self._tile(x, row)
            elif out.if_apart or self._has_wide_loads():
                with self._if_tiled([]):
                    self.writer.iteration(self._trips(x, row))
            if grid.tile[1] > 1:
                row = self._counting("row", row, self.n_tall.after(row, rows), "1")
            if grid.tile[0] > 1:
                end = self.nx.after(x, f"{self.gap} * {columns}")
                x = self._counting("x", x, end, str(self.gap))
            self.writer.iteration(self._trips(x, row))

    def _has_wide_loads(self) -> bool:
        """An iteration's long loops see to their own."""
        out, nest = self.out, self.writer.nest
        gains = out.is_tuned and not self.grid.heavy and widely_loaded(out, nest.loops[0])
        return bool(gains) and can_write_twice(nest.body, out.schedules.nests)

    def _open_rows(self, rows: str) -> str:
        """Strides over the grid's z and y, and gives the trip of a tile's first row."""
        named = self.writer.named
        if self.grid.deep:
            z = self._counting("z", f"blockIdx.z * {rows}", self.n_tall, f"gridDim.z * {rows}")
            y = self._counting("y", "acc::first_row(1)", self._end(self.y), "acc::all_rows(1)")
            self._common = {self.y[0].loop: named(y)}
            return z
        if self.planes:
            z = self._counting("z", "blockIdx.z", self._end(self.planes), "gridDim.z")
            self._common = self.writer.decomposed(self.planes, named(z))
        if not self.y:
            return "0"
        return self._counting("y", f"acc::first_row({rows})", self.n_tall, f"acc::all_rows({rows})")

    def _open_columns(self, columns: str) -> str:
        first = f"acc::first_{'adjacent_' if self.grid.adjacent else ''}column({columns})"
        x = self._counting("x", first, self.nx, f"acc::all_columns({columns})")
        if not (shift := self.grid.shift):
            return x
        self.out.line(f"if ({x} < {shift}) continue;")
        return f"({x} - {shift})"

    def _tile(self, x: str, row: str) -> None:
        wide, tall = self.grid.tile
        width, height = self.gap * (wide - 1), tall - 1
        fits = [f"{self.nx.text} - {x} > {width}"] if width else []
        fits += [f"{self.n_tall.text} - {row} > {height}"] if height else []
        if interior := self.grid.interior:
            trips = self._trips(x, row)
            first = {axis.loop.var: axis.value(trips[axis.loop]) for axis in self.writer.axes}
            fits += [self.out.value(ir.substitute(test, first)) for test in interior.tests]
        offsets = [
            {self.x: self.gap * across} | dict.fromkeys(self.tall, down)
            for down in range(tall)
            for across in range(wide)
        ]
        with self._if_tiled(fits):
            if self.grid.adjacent:
                self.out.line(f"__builtin_assume({x} % {wide} == 0);")
            scopes, privates = tiles.write_tile(self.writer, offsets, self._trips(x, row))
            last = self._trips(f"({x} + {width})", f"({row} + {height})")
            with self.out.scope(scopes[-1]):
                self.writer.leave(last, privates)

    @contextmanager
    def _if_tiled(self, tests: Sequence[str]) -> Iterator[None]:
        """What is written inside may rely on the launcher's tests of the arrays."""
        out = self.out
        arrays = widely_loaded(out, self.writer.nest.loops[0], self.grid)
        with if_aligned(out, arrays, "if", ["args.acc_tiled", *tests], out.if_apart):
            for key in map(identity, out.small):
                out.bindings[key] = out.bindings[key]._replace(small=True)
            yield
            out.line("continue;")

    def _trips(self, x: str, row: str) -> tiles.Trips:
        named = self.writer.named
        return self._common | {self.x.loop: named(x)} | {a.loop: named(row) for a in self.tall}

    def _counting(self, name: str, first: str, end: _End, step: str) -> str:
        """Opens a loop that lasts to the end of the nest."""
        name = self.out.fresh(name)
        may_wrap = end.type == "unsigned"
        onward = (
            f"{name} = acc::next({name}, {step}, {end.text})" if may_wrap else f"{name} += {step}"
        )
        self.out.line("#pragma unroll 1")
        head = f"for ({end.type} {name} = {first}; {name} < {end.text}; {onward})"
        self._loops.enter_context(self.out.braces(head))
        return name

    def _end(self, axes: Sequence[Axis], more: int = 0) -> _End:
        """32 bits count faster, and are enough for one `int` loop that leaves out a few values."""
        total = " * ".join(self.out.operand(axis.trips) for axis in axes)
        is_short = len(axes) == 1 and axes[0].loop.var.type == ir.INT
        is_short = is_short and abs(ir.constant_of(axes[0].first) or 0) < 2**31 - WARP
        type = "unsigned" if is_short else "acc::Long"
        return _End(f"{type}({total} + {more})" if more else f"{type}({total})", type)
