"""What a front end makes of one source file.

The host code stays the user's text. At each directive outside device code (a `Site`), the glue
fills an array of 64-bit slots with what only the host language can know, and calls the site's
launcher, a C function that `emit/launchers/` writes when the program is linked:

    int <symbol>(const long long *slots);

- After `data`, and a `declare` in a procedure, the glue calls `acc_rt_end()` wherever the block
  or the procedure is left.
- A compute construct's launcher returns 0 when the host is to run the block (`if`, `self`, the
  host device, `--verify`). The glue then runs the user's own text, and calls `acc_rt_end()`.
- `host_data` overwrites the first slot of each operand with the device address to use for it.
- A `declare` of globals has no call. Its glue is a procedure `void <symbol>_slots(long long *)`,
  which the launcher calls when the program starts. It names the Fortran allocatables too, as null;
  for those the glue has an `enter data create` site after each `allocate`, and an
  `exit data delete finalize` site before each `deallocate`.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace

from ..diagnostics import Diagnostic
from ..settings import Language
from .directives import Argument, Directive, Operand
from .expressions import Var
from .host import Outline, with_sites
from .statements import Block, Routine


@dataclass(frozen=True, eq=False)
class Capture:
    """A host variable that device code uses; `text` designates it in the host language.

    `slots.py` gives its slots. With `by_value`, its one slot holds the integer or pointer value of
    `text`, and not an address: the length of a variable-length array, `present(x)`.
    """

    var: Var
    text: str
    by_value: bool = False
    owner: Var | None = None  # the C++ object that it is a member of, or that leads to it
    length: Var | None = None  # of a `std::vector`'s elements, which is captured too
    outlives: bool = False  # other procedures can reach it, though it is no global: a dummy, say


Input = Argument | Operand | Capture


@dataclass(frozen=True, eq=False)
class Site:
    """A directive that the host executes.

    For a compute construct, `captures` holds the free variables of `body`, those in the bound
    clauses of its loops, and those that its internal Fortran procedures take from their host.
    """

    symbol: str  # unique in the program, and a valid name in every language
    directive: Directive
    procedure: str  # the name of the enclosing procedure; "" for a `declare` of globals
    last_line: int
    body: Block | None = None  # of a compute construct; a combined one has its loop in it
    captures: tuple[Capture, ...] = ()
    enclosing: tuple[Directive, ...] = ()  # the `data` and `declare` in scope, outermost first

    def inputs(self) -> Iterator[Input]:
        """What the glue puts into the slots, in order, each input evaluated once."""
        for clause in self.directive.clauses:
            if clause.has("on host"):
                yield from (a for a in clause.arguments if a.text != "*")
                yield from clause.operands
        yield from self.captures


@dataclass(frozen=True, eq=False)
class Global:
    """A global that a routine uses. The glue's `void <symbol>(long long *)` fills its slots."""

    symbol: str
    capture: Capture
    declared: bool  # it is named in a `declare` directive


@dataclass
class Unit:
    """It can be pickled: an object file carries its unit, less `host_text`, to the link."""

    name: str  # the file's name in messages
    language: Language
    host_text: str  # preprocessed, with glue, under line marks; free form if Fortran
    sites: list[Site] = field(default_factory=list)
    routines: dict[str, Routine] = field(default_factory=dict)  # by link name
    binds: dict[str, str] = field(default_factory=dict)  # link name -> the one to call instead
    globals: dict[str, Global] = field(default_factory=dict)  # by link name
    outlines: list[Outline] = field(default_factory=list)  # of the procedures that it defines
    has_main: bool = False
    in_shared_library: bool = False  # so regions that this link does not see may share its globals
    versions: dict[str, str] = field(default_factory=dict)  # a library's: each routine's digest
    is_imported: bool = False  # it comes from a library that was linked before
    diagnostics: list[Diagnostic] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)  # every other file that was read
    sources: dict[str, str] = field(default_factory=dict)  # the user's files, by name in messages

    def with_sites(self, new: Mapping[Site, Site]) -> Unit:
        """The unit, with these sites replaced in it and in its outlines."""
        if all(site is old for old, site in new.items()):
            return self
        outlines = [with_sites(outline, new) for outline in self.outlines]
        return replace(self, sites=[new.get(site, site) for site in self.sites], outlines=outlines)
