"""OpenMP's rules for a whole `target` region, spelled out as OpenACC clauses.

After `settle`, later stages need not know OpenMP: each loop has its levels, and each scalar whose
default differs between the two models is named in a clause.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .. import ir
from ..diagnostics import Diagnostic, refuse
from ..directives.nodes import Argument, Clause, Directive, Operand
from ..directives.openmp import leaves_of
from ..directives.rules import LEVELS
from ..directives.spelling import spelled
from ..ir.program import Site, Unit

_SENTINEL = r"(?im)^[ \t]*(?:#[ \t]*pragma[ \t]+|[!c*]\$)omp[ \t]+"
_TARGET = re.compile(_SENTINEL + r"(?:begin\s+)?(?:declare\s*)?target")
_HOST_THREADS = re.compile(_SENTINEL + r"(parallel|task(?!wait))")
_HOST_DEPENDS = re.compile(_SENTINEL + r"task\b.*\bdepend")
_SIZES = ("num_gangs", "vector_length")
_SHARING = ("private", "firstprivate", "reduction")


def wanted(text: str) -> bool:
    """Whether a file uses OpenMP for a device. If not, its OpenMP is the host compiler's."""
    return bool(_TARGET.search(text))


@dataclass(frozen=True, eq=False)
class _Construct(ir.Stmt):
    directive: Directive
    body: ir.Block


def enclose(directive: Directive, statements: Sequence[ir.Stmt]) -> ir.Stmt:
    """A `teams` or `parallel` block, which `settle` or `review` dissolves."""
    return _Construct(directive, ir.Block(tuple(statements), pos=directive.pos), pos=directive.pos)


def declared(directive: Directive, name: str, is_procedure: bool) -> Directive:
    """What `declare target` means for one name."""
    if is_procedure:
        return replace(
            directive, name="routine", target=name, clauses=(Clause("seq", directive.pos),)
        )
    linked = any(operand.root == name for operand in directive.operands("link"))
    operand = Operand(name, name, name, directive.pos)
    clause = Clause("link" if linked else "copyin", directive.pos, operands=(operand,))
    return replace(directive, name="declare", clauses=(clause,))


def _with(directive: Directive, *clauses: Clause) -> Directive:
    return replace(directive, clauses=(*directive.clauses, *clauses))


def _without(directive: Directive, *names: str) -> Directive:
    return replace(directive, clauses=tuple(c for c in directive.clauses if c.name not in names))


def _named(directive: Directive | None, *clauses: str) -> set[ir.Var | None]:
    return {operand.var for operand in directive.operands(*clauses)} if directive else set()


def _loops(node: ir.Node) -> list[ir.Loop]:
    return [loop for loop in ir.find(node, ir.Loop) if loop.directive and loop.directive.openmp]


def _statements(statement: ir.Stmt) -> Iterator[ir.Stmt]:
    if isinstance(statement, ir.Block):
        for inner in statement.body:
            yield from _statements(inner)
    else:
        yield statement


def _written(node: ir.Node) -> set[ir.Var]:
    """The variables whose own storage `node` may change."""
    targets: list[ir.Expr | None] = []
    for n in ir.walk(node):
        if isinstance(n, ir.Assign):
            targets.append(n.target)
        elif isinstance(n, ir.Atomic):
            targets += [n.value and n.target, n.capture]
        elif isinstance(n, ir.AddressOf):
            targets.append(n.operand)
    written = set()
    for target in targets:
        while isinstance(target, ir.Member | ir.Index) and not isinstance(
            target.base.type, ir.Pointer
        ):
            target = target.base
        if isinstance(target, ir.Ref):
            written.add(target.var)
    return written


def _threaded(body: ir.Block, directive: Directive) -> ir.Block:
    """The `for` loops of a `parallel` block, each with the block's private variables."""
    statements = [
        s for s in _statements(body) if not (isinstance(s, ir.Declare) and s.var.synthetic)
    ]
    if not all(isinstance(s, ir.Loop) and s.directive for s in statements):
        raise refuse(
            directive.pos,
            "On the device, an OpenMP `parallel` block may hold only worksharing loops. Put "
            "`parallel` on each loop's own directive, and the other statements between them.",
        )

    def share(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Loop) and node.directive:
            return replace(node, directive=_with(node.directive, *directive.all(*_SHARING)))
        return ir.map_children(node, share) if isinstance(node, ir.Block) else node

    return ir.map_children(body, share)


def _dissolved(body: ir.Block, hoisted: list[Directive]) -> ir.Block:
    """`body` without its `teams` and `parallel` blocks, whose directives go to `hoisted`."""

    def dissolve(node: ir.Node) -> ir.Node:
        if not isinstance(node, _Construct):
            return node
        if "teams" in leaves_of(node.directive):
            hoisted.append(node.directive)
            return node.body
        hoisted.append(_without(node.directive, *_SHARING))
        return _threaded(node.body, node.directive)

    dissolved: ir.Block = ir.rewrite(body, dissolve)
    return dissolved


def _levels(loop: ir.Loop, free: Sequence[str]) -> list[str]:
    """The levels of a loop, of those that the loops around it have left free."""
    assert loop.directive
    leaves = set(leaves_of(loop.directive))
    binding = next((clause.words[0] for clause in loop.directive.all("binding")), None)
    inner = bool(_loops(loop.body))
    teams = "distribute" in leaves or ("loop" in leaves and binding in (None, "teams"))
    threads = bool(leaves & {"for", "simd"})
    if "loop" in leaves:
        threads = binding != "thread" and not (teams and inner and "gang" in free)
    if loop.directive.get("safelen") and "for" not in leaves:
        threads = False
    if "distribute" in leaves and "gang" not in free:
        raise refuse(
            loop.directive.pos,
            "`distribute` must be the outermost loop of a `teams` region, in the same procedure.",
            code="syntax",
        )
    levels = ["gang"] if teams and "gang" in free else []
    if threads and "vector" in free:
        levels.append("worker" if inner and "worker" in free else "vector")
    return levels


def _own_copies(loop: ir.Loop) -> ir.Block:
    """The body of a loop, in which each iteration copies the `firstprivate` that it changes."""
    assert loop.directive
    written = _written(loop.body)
    copies: dict[ir.Var, ir.Ref] = {}
    for operand in loop.directive.operands("firstprivate"):
        if (var := operand.var) in written and var is not None:
            if operand.sections or loop.directive.get("collapse"):
                raise refuse(
                    operand.pos,
                    f"`firstprivate({operand.text})` is not supported on a loop that changes it. "
                    "Use `private`, and set it at the start of each iteration.",
                    operand.root,
                )
            copies[var] = ir.ref(ir.Var(var.name, var.type, var.pos), operand.pos)
    if not copies:
        return loop.body
    first = (ir.Declare(copy.var, ir.ref(var), pos=copy.pos) for var, copy in copies.items())
    return ir.Block((*first, ir.substitute(loop.body, copies)), pos=loop.body.pos)


def _scheduled(node: Any, free: Sequence[str]) -> Any:
    if isinstance(node, ir.Loop) and node.directive and node.directive.openmp:
        levels = _levels(node, free)
        free = free[free.index(levels[-1]) + 1 :] if levels else free
        directive = _without(node.directive, *_SIZES, "firstprivate")
        words = (Clause(level, directive.pos) for level in levels or ["seq"])
        node = replace(node, directive=_with(directive, *words), body=_own_copies(node))
    return ir.map_children(node, lambda child: _scheduled(child, free))


def clause_of(name: str, site: Site, variables: Iterable[ir.Var]) -> list[Clause]:
    texts = {capture.var: capture.text for capture in site.captures}
    pos = site.directive.pos
    operands = tuple(
        Operand(texts[v], v.name, texts[v], pos, var=v, expr=ir.ref(v, pos), read_only=v.constant)
        for v in variables
    )
    return [Clause(name, pos, operands=operands)] if operands else []


def _changed_by_threads(node: ir.Node) -> set[ir.Var]:
    """What parallel loops assign or reduce, and have no copies of."""
    if not (isinstance(node, ir.Loop) and node.directive and node.directive.all(*LEVELS)):
        return set().union(*(_changed_by_threads(child) for child in ir.children(node)))
    own = _named(node.directive, "private") | {loop.var for loop in ir.find(node, ir.Loop)}
    for inner in _loops(node.body):
        own |= _named(inner.directive, "private")
    return _written(node.body) - own


def _scalar_clauses(site: Site, teams: bool, notes: list[Diagnostic]) -> list[Clause]:
    """A scalar with no clause is firstprivate in the region, and shared by its threads."""
    directive, body = site.directive, site.body
    assert body is not None
    mentioned = {o.var for clause in directive.clauses for o in clause.operands}
    on_device = {
        o.var for d in site.enclosing if d.name == "declare" for c in d.clauses for o in c.operands
    }
    scalars = [
        var
        for capture in site.captures
        if isinstance((var := capture.var).type, ir.Scalar)
        and not (var.synthetic or capture.by_value or var in mentioned or var in on_device)
    ]
    if directive.get("defaultmap"):
        counters = {loop.var for loop in ir.find(body, ir.Loop)}
        return clause_of("copy", site, (var for var in scalars if var not in counters))
    changed = _changed_by_threads(body)
    shared = [var for var in scalars if var in changed]
    for loop in _loops(body):
        assert loop.directive
        if teams and loop.directive.get("gang"):
            reduced = _named(loop.directive, "reduction")
            notes += [_lost(directive, var) for var in shared if var in reduced]
    mapped = {o.var for d in site.enclosing for c in d.clauses for o in c.operands}
    hidden = (var for var in scalars if var in mapped and var not in changed)
    return clause_of("copyin", site, shared) + clause_of("firstprivate", site, hidden)


def _lost(directive: Directive, var: ir.Var) -> Diagnostic:
    clause = f"map(tofrom: {var.name})"
    return Diagnostic(
        "stale-host",
        "warning",
        directive.pos,
        f"`{var.name}` is firstprivate on `target`, so its reduction never reaches the host. "
        f"Add `{clause}`.",
        var.name,
    )


def settle(site: Site, notes: list[Diagnostic]) -> Site:
    if not site.directive.openmp or site.body is None:
        return site
    directive, leaves = site.directive, leaves_of(site.directive)
    hoisted: list[Directive] = []
    body = site.body
    if leaves[-1] == "parallel":
        body = _threaded(body, directive)
        directive = _without(directive, "private")
    body = _dissolved(body, hoisted)
    inner = hoisted + [loop.directive for loop in _loops(body) if loop.directive]
    teams = leaves == ("target", "loop") or any(
        "teams" in leaves_of(d) for d in (directive, *inner)
    )
    scheduled = _scheduled(body, LEVELS if teams else LEVELS[1:])
    added = [clause for d in hoisted for clause in d.all(*_SHARING)]
    for size in _SIZES:
        # The host evaluates these, which it can do for all that `teams` may name.
        sizes = [
            clause
            for d in inner
            for clause in d.all(size)
            if "teams" in leaves_of(d) or ir.constant_of(clause.arguments[0].expr)
        ]
        added += [] if directive.get(size) else sizes[:1]
    if not teams:
        one = Argument("1", expr=ir.integer(1))
        added.append(Clause("num_gangs", directive.pos, (one,)))
    outermost = _loops(scheduled)[0] if directive.combined else None
    if outermost and outermost.directive:
        added += outermost.directive.all(*LEVELS, "seq")
    site = replace(site, directive=_with(directive, *added), body=scheduled)
    directive = _with(site.directive, *_scalar_clauses(site, teams, notes))
    if outermost:
        joined = replace(outermost, directive=directive)
        scheduled = ir.rewrite(scheduled, lambda node: joined if node is outermost else node)
    return replace(site, directive=directive, body=scheduled)


def review(unit: Unit) -> None:
    """Settle what concerns a whole file, and add the OpenACC equivalent of each directive."""
    for name, routine in unit.routines.items():
        if any(isinstance(n, _Construct) for n in ir.walk(routine)) or _loops(routine):
            body = _scheduled(_dissolved(routine.body, []), ())
            unit.routines[name] = replace(routine, body=body)
    sites = [site for site in unit.sites if site.directive.openmp]
    if not sites:
        return
    for site in sites:
        if site.directive.get("depend") and _HOST_DEPENDS.search(unit.host_text):
            raise refuse(
                site.directive.pos, "`depend` between host and target tasks is not supported."
            )
    if _HOST_THREADS.search(unit.host_text):
        # Their barriers wait for deferred target tasks, and the host's OpenMP knows none of ours.
        unit.sites = [_undeferred(site) if site in sites else site for site in unit.sites]
    fortran = unit.language == "fortran"
    for site in unit.sites:
        loops = [loop.directive for loop in _loops(site.body)] if site.body else []
        for directive in dict.fromkeys([site.directive, *loops]):
            if directive and directive.openmp:
                text = ("!$acc " if fortran else "#pragma acc ") + spelled(directive, fortran)
                note = Diagnostic(
                    "openacc-equivalent", "note", directive.pos, f"In OpenACC: `{text}`"
                )
                unit.diagnostics.append(note)


def _undeferred(site: Site) -> Site:
    return with_clauses(site, _without(site.directive, "async").clauses)


def with_clauses(site: Site, clauses: tuple[Clause, ...]) -> Site:
    """A combined construct's directive is its loop's too."""
    directive = replace(site.directive, clauses=clauses)

    def follow(node: ir.Node) -> ir.Node:
        if isinstance(node, ir.Loop) and node.directive is site.directive:
            return replace(node, directive=directive)
        return node

    return replace(site, directive=directive, body=site.body and ir.rewrite(site.body, follow))
