"""What scheduling decides: which threads run each loop, and what each of them keeps to itself."""

from __future__ import annotations

from dataclasses import dataclass, field

from .. import ir
from ..analysis.effects import root_of
from ..diagnostics import Pos
from ..ir.directives import Section

WARP = 32  # the lanes that a GPU runs in step
WIDEST_LOAD = 16  # bytes
LOCAL_BYTES = 4096  # of one array: a GPU reserves them for every thread that it can hold
SCRATCHPAD_THREADS = 128  # the most in a block whose threads have arrays in shared memory


@dataclass(frozen=True, eq=False)
class Copy:
    """A private copy of `target`; with `op`, one that is reduced into the original."""

    target: ir.Expr
    sections: tuple[Section, ...] = ()
    op: str | None = None
    inferred: bool = False
    initialized: bool = False  # `firstprivate`
    last: bool = False  # the last iteration's value is wanted afterwards
    if_changed: bool = False  # with `last`: instead, that of any iteration that changes it

    @property
    def var(self) -> ir.Var:
        var, _ = root_of(self.target)
        assert var is not None
        return var

    @property
    def is_whole(self) -> bool:
        """It stands for a variable, and not for a member of one."""
        return isinstance(self.target, ir.Ref)

    @property
    def is_array(self) -> bool:
        return bool(self.sections) or isinstance(self.target.type, ir.Array)


@dataclass(frozen=True)
class Interior:
    """A simpler body, for tiles where all the `tests` hold of their first iteration."""

    body: ir.Block
    tests: tuple[ir.Expr, ...]


@dataclass(frozen=True)
class Refill:
    """A body, cut around the loop after which a lane takes its next iteration at once."""

    before: tuple[ir.Stmt, ...]
    loop: ir.While
    after: tuple[ir.Stmt, ...]


@dataclass(frozen=True)
class Grid:
    """A nest laid over a three-dimensional launch: one loop on x, one on y, and the rest on z."""

    order: tuple[int, ...]  # the loops' numbers, from the slowest to the one on x
    tile: tuple[int, int] = (1, 1)  # the iterations of x and y that a thread runs together
    deep: bool = False  # the tile's rows lie in neighbouring planes: along z, and not along y
    block: tuple[ir.Expr | None, ir.Expr | None] = (None, None)  # as the user asked
    is_open: bool = False  # the launcher alone chooses its blocks, of at most 256 threads
    shift: int = 0  # idle lanes before the first trip of x, so that warps start on whole lines
    adjacent: bool = False  # a thread's iterations of x are neighbours, and not a warp apart
    heavy: bool = False  # each iteration has a long loop of its own
    transposes: bool = False  # some array's neighbouring elements lie along y, and not along x
    interior: Interior | None = None
    refill: Refill | None = None
    suits_cpu: bool = False  # `order` makes more accesses contiguous than the source's does


@dataclass(eq=False)
class Nest:
    """Loops that are shared out as one. With no `levels`, one loop that runs in sequence."""

    loops: tuple[ir.Loop, ...]
    body: ir.Block
    setup: tuple[ir.Stmt, ...] = ()  # the declarations between the loops that their bounds need
    levels: tuple[str, ...] = ()
    dimension: int = 1  # of the gangs
    chunk: ir.Expr | None = None  # `gang(static:...)`: so many iterations for each gang in turn
    copies: tuple[Copy, ...] = ()
    finals: tuple[ir.Loop, ...] = ()  # those whose variable is read afterwards
    guards: tuple[ir.Expr, ...] = ()  # unless all hold, one thread must run it in order
    # Written arrays, each with another. Unless each pair is apart, one lane must run it in order.
    overlaps: tuple[tuple[ir.Var, ir.Var], ...] = ()
    nested: bool = False  # its body shares out work too
    coalesced: bool = False  # its iterations touch neighbouring elements
    grid: Grid | None = None
    unroll: int = 1  # the iterations that a GPU's lane runs together, where there is no grid
    full_rounds: bool = False  # with `unroll`: those that every lane has get a loop with no tests
    # The updates of those reduced arrays whose copies a gang's lanes share.
    pooled: dict[ir.Var, dict[ir.Stmt, ir.Atomic]] = field(default_factory=dict)
    simd: bool = False  # a CPU may run several iterations at once

    @property
    def needs_shared_memory(self) -> bool:
        """Whether its reductions may take more than a few hundred bytes of it."""
        types = (copy.target.type for copy in self.copies if copy.op)
        return bool(self.pooled) or not all(isinstance(type, ir.Scalar) for type in types)

    @property
    def run_by(self) -> str:
        """Who takes one iteration: a "gang", a "worker" or a "lane". "" if everyone takes all."""
        if "vector" in self.levels or ("worker" in self.levels and not self.nested):
            return "lane"
        return self.levels[-1] if self.levels else ""


Nests = dict[ir.Loop, Nest]


@dataclass(frozen=True)
class Batch:
    """The iterations of a sequential loop that a GPU's thread runs together."""

    trips: int
    temporaries: tuple[ir.Var, ...]  # scalars from outside, which each writes before it reads them


@dataclass(frozen=True)
class Tally:
    """An array that a kernel only updates atomically, so that each gang may have a copy."""

    var: ir.Var
    op: str
    element: ir.Type
    room: int  # the most elements that a copy holds
    by_rows: bool = False  # each trip of the grid's y updates one row, so a copy may be of that


@dataclass(frozen=True)
class Apart:
    """The arrays of a kernel that nothing else overlaps, unless both are only read."""

    proved: tuple[ir.Var, ...] = ()
    tested: tuple[ir.Var, ...] = ()  # in a launch where each of `unshared` has a block to itself
    unshared: tuple[ir.Var, ...] = ()


@dataclass(eq=False)
class Kernel:
    pos: Pos
    last_line: int
    body: ir.Block
    copies: tuple[Copy, ...] = ()  # each gang's
    counters: tuple[ir.Var, ...] = ()  # of the host's loops around it
    answer: ir.Var | None = None  # a condition that it evaluates, and the launcher waits for
    tallies: tuple[Tally, ...] = ()
    # The arrays that each thread keeps in shared memory, with their bytes among the thread's.
    scratchpad: dict[ir.Var, range] = field(default_factory=dict)
    apart: Apart = Apart()
    small: tuple[ir.Var, ...] = ()  # arrays that its tiles take to have under 2**30 elements
    name: str = ""
    bounds: tuple[int, int] | None = None  # a block's most threads, and the blocks to a processor

    @property
    def scratchpad_bytes(self) -> int:
        return sum(map(len, self.scratchpad.values()))


@dataclass(eq=False)
class HostLoop:
    """A sequential loop of a `kernels` region, which the launcher runs; or one that has no end."""

    loop: ir.Loop | None
    steps: list[Step] = field(default_factory=list)


@dataclass(eq=False)
class HostIf:
    condition: ir.Expr
    then: list[Step]
    otherwise: list[Step]


class HostBreak:
    pass


@dataclass(eq=False)
class HostCheck:
    """Stops the program if a condition that the launcher can evaluate holds."""

    condition: ir.Expr
    message: str
    pos: Pos


Step = Kernel | HostLoop | HostIf | HostBreak | HostCheck


def kernels_in(steps: list[Step]) -> list[Kernel]:
    found: list[Kernel] = []
    for step in steps:
        if isinstance(step, Kernel):
            found.append(step)
        elif isinstance(step, HostLoop | HostIf):
            inner = step.steps if isinstance(step, HostLoop) else step.then + step.otherwise
            found += kernels_in(inner)
    return found
