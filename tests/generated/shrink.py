"""Makes a failing program small, by steps that keep it valid and keep its kind of failure."""

from dataclasses import replace

from .check import predicted
from .interpreter import ORDINARY_SIZES, fault_of
from .model import (
    Alias,
    Assign,
    Call,
    Data,
    Directive,
    Element,
    If,
    Loop,
    Name,
    Op,
    Region,
    View,
    every,
    walk,
)

CONDITIONS = ("<", ">", "==", "!=", "&&")


def simpler_tuples(items):
    """With one statement, clause or view left out, unwrapped or made simpler."""
    for at, item in enumerate(items):
        yield items[:at] + items[at + 1 :]
        if isinstance(item, If | Loop | Data | Alias):
            yield items[:at] + item.body + items[at + 1 :]
    for at, item in enumerate(items):
        for simpler in simpler_nodes(item):
            yield (*items[:at], simpler, *items[at + 1 :])


def simpler_expressions(node):
    if isinstance(node, Op):
        if node.operator not in CONDITIONS or node.operator == "&&":
            yield from (node.left, node.right)
        yield from (replace(node, left=each) for each in simpler_expressions(node.left))
        yield from (replace(node, right=each) for each in simpler_expressions(node.right))
    elif isinstance(node, Element):
        yield 1
        for at, subscript in enumerate(node.subscripts):
            for each in simpler_expressions(subscript):
                subscripts = (*node.subscripts[:at], each, *node.subscripts[at + 1 :])
                yield replace(node, subscripts=subscripts)


def simpler_nodes(node):
    if isinstance(node, If | Loop | Region | Data | Alias | Call):
        yield from (replace(node, body=body) for body in simpler_tuples(node.body) if body)
    if isinstance(node, Loop | Region | Data | Directive):
        for clauses in simpler_tuples(node.clauses or ()):
            if clauses or not isinstance(node, Data):
                yield replace(node, clauses=clauses)
    if isinstance(node, Alias | Call):
        yield from (replace(node, views=views) for views in simpler_tuples(node.views) if views)
    if isinstance(node, Loop):
        yield replace(node, clauses=None)
        yield replace(node, first=0, last=Name("n") - 1, step=1)
    elif isinstance(node, If):
        yield from (replace(node, condition=each) for each in simpler_expressions(node.condition))
    elif isinstance(node, Assign):
        yield from (replace(node, value=each) for each in simpler_expressions(node.value))
        yield from (replace(node, target=t) for t in simpler_expressions(node.target) if t != 1)
    elif isinstance(node, View):
        yield from (replace(node, offset=0), replace(node, stride=1))


def simpler_programs(program):
    yield program.with_parameters(**ORDINARY_SIZES)
    yield replace(program, counter_type="int")
    yield from (replace(program, body=body) for body in simpler_tuples(program.body))
    used = {getattr(node, "name", "") for node in walk(program.body)}
    used |= {view.base for view in every(View, program.body)}
    yield replace(program, arrays=tuple(each for each in program.arrays if each.name in used))


def shrink(failure, checker):
    """A failure with the same code, from which no single step leads to a simpler one."""
    if len(failure.programs) > 1 or failure.complaint.code in ("hang", "generator"):
        return failure  # each step towards a hang would take minutes
    tried = set(failure.programs)
    # Steps that failed are likely to fail again, so the search goes on from where it last won.
    position = 0
    while True:
        candidates = list(enumerate(simpler_programs(failure.programs[0])))
        for position, candidate in candidates[position:] + candidates[:position]:  # noqa: B007, B020
            if candidate in tried or fault_of(candidate):
                continue
            tried.add(candidate)
            found = checker.compare((candidate,), [predicted(candidate)])
            if found and found[0].complaint.code == failure.complaint.code:
                failure = found[0]
                break
        else:
            return failure
