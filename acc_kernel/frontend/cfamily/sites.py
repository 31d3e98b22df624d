"""Collect the sites of a C or C++ file, and complete its unit.

A site is a directive that the host executes. Each front end walks its own syntax tree, and leaves
to `Sites` what does not depend on the parser. For

    #pragma acc data copy(a[0:n])       site 0
    {
    #pragma acc parallel loop           site 1, with the loop as its body and site 0 around it
        for (int i = 0; i < n; i++) a[i] = i;
    }

it calls `new` and `add` for the `data`, and then `steps`, which walks the block with that
directive in `enclosing`. The function's outline becomes `At(site 0, [At(site 1)])`.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from ... import ir
from ...diagnostics import BuildError, Diagnostic
from ...ir.directives import Directive
from ...ir.host import At, Steps
from ...ir.program import Capture, Global, Site, Unit
from .. import openmp
from .glue import Glue
from .separate_members import with_separate_members

# These directives make no site. Outside a compute region, the host runs their statement as it is.
DEVICE_ONLY = ("loop", "atomic", "cache", "block", "barrier")
MOST_ERRORS = 20  # later errors mostly follow from the first ones


@dataclass
class Sites:
    """The sites of one file so far, and the errors that were met on the way."""

    unit: Unit
    prefix: str  # starts every symbol of the glue
    notes: list[Diagnostic]  # warnings and advice
    errors: list[Diagnostic] = field(default_factory=list)
    declares: list[Site] = field(default_factory=list)  # the `declare` directives of globals
    enclosing: tuple[Directive, ...] = ()  # the local `data` and `declare` that are in force

    def new(
        self,
        directive: Directive,
        procedure: str,
        last_line: int,
        body: ir.Block | None,
        captures: Iterable[Capture],
    ) -> Site:
        """Make the next site, from a bound directive whose statement ends on `last_line`."""
        enclosing = (*(site.directive for site in self.declares), *self.enclosing)
        last_line = max(last_line, directive.last_line)
        return Site(
            self._symbol(), directive, procedure, last_line, body, tuple(captures), enclosing
        )

    def add(self, site: Site, needed_whole: Collection[ir.Var] = ()) -> tuple[Site, Steps]:
        """Put a site into the unit. Return its final form, and the steps that go before it."""
        site, before = with_separate_members(site, needed_whole)
        site = openmp.settle(site, self.notes)
        self.unit.sites.append(site)
        return site, before

    def declare_globals(self, directive: Directive) -> None:
        """Add the site of a `declare` at file scope, which then holds for every function."""
        site = Site(self._symbol(), directive, "", directive.last_line)
        self.declares.append(site)
        self.unit.sites.append(site)

    def _symbol(self) -> str:
        return f"{self.prefix}_site{len(self.unit.sites)}"

    def steps(self, site: Site, before: Steps, visit: Callable[[], Steps] | None) -> Steps:
        """Give a site's steps in the outline. `visit` walks its statement, if it governs one."""
        outer = self.enclosing
        if site.directive.name in ("data", "declare"):
            self.enclosing += (site.directive,)
        if site.body or visit is None:
            return (*before, At(site))
        inside = visit()
        self.enclosing = outer
        return (At(site, inside),)

    @contextmanager
    def block(self) -> Iterator[None]:
        """A local `declare` holds until the end of its block."""
        outer = self.enclosing
        try:
            yield
        finally:
            self.enclosing = outer

    @contextmanager
    def collecting_errors(self) -> Iterator[None]:
        """Go on after a refusal, so that the user hears of them all at once."""
        try:
            yield
        except BuildError as error:
            self.errors += error.diagnostics

    def raise_errors(self) -> None:
        if self.errors:
            raise BuildError(*list(dict.fromkeys(self.errors))[:MOST_ERRORS])

    def provide_globals(self, glue: Glue, capture_of: Callable[[ir.Var], Capture]) -> None:
        """Write the glue for each `declare` of globals, and for each global that a routine uses."""
        known, declared = self.unit.globals, set[str | None]()
        for site in self.declares:
            glue.declare_globals(site)
            declared.update(var.link_name for var in site.directive.mentioned if var)
        for routine in self.unit.routines.values():
            for var in ir.free_variables(routine):
                if (name := var.link_name) and name not in known:
                    symbol = f"{self.prefix}_global{len(known)}"
                    known[name] = Global(symbol, capture_of(var), name in declared)
                    glue.provide(known[name])

    def finish(self, host_text: str, has_main: bool, shares_memory: bool) -> Unit:
        unit = self.unit
        unit.host_text, unit.has_main = host_text, has_main
        unit.diagnostics = list(dict.fromkeys(self.notes))
        openmp.review(unit, shares_memory)
        return unit
