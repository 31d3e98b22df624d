"""`acc run --dump`: a stage of the pipeline as text for people, in place of a run."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from .. import ir
from ..execution import devices, limits
from ..execution.cells import Cells
from ..ir.loops import outer_loops
from ..ir.program import Unit
from ..ir.show import show
from ..options import OptionError, Options
from ..schedule import plan
from ..schedule.regions import Region, Schedules
from ..schedule.wording import levels_of, subject_of
from ..source.sources import in_build_order
from ..toolchain.build import settings_of
from ..toolchain.cache import Cache
from ..toolchain.host import HostCompiler
from ..toolchain.workspace import open_workspace


def dump(options: Options) -> str:
    """The stage that `options.dump` names. A GPU's schedule needs no GPU. Raises BuildError."""
    if options.device == "serial":
        raise OptionError("`--dump` has nothing to show where the directives are ignored.")
    cache = Cache(int(limits.current().cache_size))
    options = replace(options, device=options.device or devices.choose(None, cache).kind)
    with open_workspace(cache) as workspace:
        host = HostCompiler(workspace, options, workspace.directory)
        sources = in_build_order(Cells().recipe(None, options, cache).sources)
        parts = [host.start(source, f"acc_u{number}_") for number, source in enumerate(sources)]
        for part in parts:
            host.finish(part)
    units = [part.unit for part in parts if part.unit]
    if options.dump == "ir":
        return "\n".join(_ir(units))
    return "\n".join(_schedule(Schedules.link(units, settings_of(options))))


def _indented(lines: Iterator[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _ir(units: Sequence[Unit]) -> Iterator[str]:
    for unit in units:
        for routine in unit.routines.values():
            head = f"routine {routine.name}({', '.join(var.name for var in routine.params)})"
            yield f"{unit.name}:{routine.pos.line}: {head}"
            yield from _indented(_statement(routine.body))
        for site in unit.sites:
            yield f"{site.directive.pos.file}:{site.directive.pos.line}: acc {site.directive.text}"
            if site.body:
                yield from _indented(_statement(site.body))


def _text(expr: ir.Expr | None) -> str:
    return show(expr, "c") if expr else ""


def _statement(node: ir.Stmt) -> Iterator[str]:
    """Pseudo-source that is the same for every language, with indentation for blocks."""
    match node:
        case ir.Block(body):
            yield from (line for part in body for line in _statement(part))
            return
        case ir.Declare(var, init):
            yield f"var {var.name} = {_text(init)}" if init else f"var {var.name}"
        case ir.Eval(expr):
            yield _text(expr)
        case ir.Loop(var, start, compare, stop, step):
            if node.directive:
                yield f"acc {node.directive.text}"
            end = "to" if compare == "do" else f"while {var.name} {compare}"
            yield f"for {var.name} from {_text(start)} {end} {_text(stop)} step {_text(step)}"
        case ir.While(condition, _, step, test_first):
            head = f"{'while' if test_first else 'do while'} {_text(condition)}"
            yield f"{head} step {_text(step)}" if step else head
        case ir.Atomic(target, old, value, capture, captures_new):
            yield f"atomic {old.name} = {_text(target)}"
            if value:
                yield f"  {_text(target)} = {_text(value)}"
            if capture:
                yield f"  {_text(capture)} = {_text(target) if captures_new else old.name}"
        case ir.Case(value):
            yield "default" if value is None else f"case {value}"
        case ir.Label(name) | ir.Goto(name):
            yield f"{type(node).__name__.lower()} {name}"
        case ir.Cache(directive):
            yield f"acc {directive.text}"
        case _:  # `if`, `switch`, `return`, `break` and `continue`
            values = (_text(child) for child in ir.children(node) if isinstance(child, ir.Expr))
            yield " ".join([type(node).__name__.lower(), *values])
    for number, block in enumerate(c for c in ir.children(node) if isinstance(c, ir.Block)):
        if number:
            yield "else"
        yield from _indented(_statement(block))


def _schedule(schedules: Schedules) -> Iterator[str]:
    for unit in schedules.linked.units:
        for site in (site for site in unit.sites if site.body):
            region = Region(site, unit.language, schedules)
            yield f"{site.directive.pos.file}:{site.directive.pos.line}: acc {site.directive.text}"
            yield from _indented(_steps(region.steps, schedules))
            for variable in region.variables.values():
                implicit = variable.implicit and f"implicit {variable.implicit}"
                how = filter(None, (variable.mode, variable.clause, implicit))
                yield f"  variable {variable.var.name}: {', '.join(how)}"


def _steps(steps: Sequence[plan.Step], schedules: Schedules) -> Iterator[str]:
    for step in steps:
        match step:
            case plan.Kernel():
                yield "; ".join([f"kernel of line {step.pos.line}", *map(_copy, step.copies)])
                for node in (step.body, *schedules.linked.reached(step.body)):
                    yield from _indented(_nests(node, schedules.nests))
            case plan.HostLoop(loop, inner):
                yield f"host loop over {loop.var.name}" if loop else "host loop"
                yield from _indented(_steps(inner, schedules))
            case plan.HostIf(condition, then, otherwise):
                yield f"host if {_text(condition)}"
                yield from _indented(_steps(then, schedules))
                if otherwise:
                    yield "host else"
                    yield from _indented(_steps(otherwise, schedules))
            case plan.HostCheck(condition):
                yield f"host stops if {_text(condition)}"
            case plan.HostBreak():
                yield "host break"


def _nests(node: ir.Node, nests: plan.Nests) -> Iterator[str]:
    """The loops inside `node`, each with its levels, its private copies and its guards."""
    for loop in outer_loops(node):
        nest = nests.get(loop) or plan.Nest((loop,), loop.body)
        head = f"{subject_of(nest.loops)} of line {loop.pos.line}: {levels_of(nest)}"
        guards = (f"if {_text(guard)}" for guard in nest.guards)
        yield "; ".join([head, *map(_copy, nest.copies), *guards])
        yield from _indented(_nests(nest.body, nests))


def _copy(copy: plan.Copy) -> str:
    if copy.op:
        return f"reduction({copy.op}:{_text(copy.target)})"
    return f"{'firstprivate' if copy.initialized else 'private'}({_text(copy.target)})"
