"""OpenMP's target directives, read into the nodes of their OpenACC equivalents.

    target ...          parallel            distribute      loop gang
    target data         data, host_data     parallel for    loop vector
    target enter data   enter data          simd            loop vector
    target update       update              loop            loop independent
    taskwait            wait                teams, parallel "block"

Each directive keeps its OpenMP construct names in a clause called "leaves". What depends on the
whole region, such as which scalars are shared, is settled by `frontend/openmp`.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ..diagnostics import BuildError, refuse
from ..ir.clause_table import KINDS
from ..ir.directives import Argument, Clause, Directive
from .clauses import operands, read_clause
from .source import NAME, Piece, Written, clause_list, did_you_mean, leading_words

_SHARING = "private firstprivate"
_TASK = "device depend nowait"
# The clauses that each construct takes, of those that we translate. Fortran's `do` is "for".
_CLAUSES = {
    leaf: frozenset(clauses.split())
    for leaf, clauses in {
        "target": f"if {_TASK} {_SHARING} map defaultmap is_device_ptr has_device_addr "
        "thread_limit",
        "teams": f"{_SHARING} shared default reduction num_teams thread_limit",
        "distribute": f"{_SHARING} lastprivate collapse dist_schedule order",
        "parallel": f"if {_SHARING} shared default reduction num_threads proc_bind",
        "for": f"{_SHARING} lastprivate reduction collapse schedule order nowait",
        "simd": "if private lastprivate reduction collapse safelen simdlen aligned nontemporal "
        "order",
        "loop": "private reduction collapse bind order",
        "target data": "if device map use_device_ptr use_device_addr",
        "target enter data": f"if {_TASK} map",
        "target exit data": f"if {_TASK} map",
        "target update": f"if {_TASK} to from",
        "declare target": "to enter link device_type",
        "single": "nowait",
        "master": "",
        "masked": "",
        "critical": "hint",
        "barrier": "",
        "taskwait": "depend",
        "atomic": "read write update capture relaxed hint",
    }.items()
}
_REFUSED = frozenset(
    """linear ordered allocate uses_allocators in_reduction copyin compare weak fail
    seq_cst acq_rel acquire release indirect""".split()
)
# These tune a loop or restate the default, and change no result.
_HINTS = frozenset(
    """shared dist_schedule schedule order proc_bind simdlen aligned nontemporal relaxed hint
    device_type""".split()
)
# OpenMP's words for our clauses. Those for data that is mapped or released are types in `map(...)`.
_SPELLINGS = [(word, kind) for kind in KINDS.values() for word in kind.openmp.split()]
_MAP_TYPES = [(word, kind) for word, kind in _SPELLINGS if kind.traits & {"maps", "releases"}]
_RENAMED = {word: kind.name for word, kind in _SPELLINGS if (word, kind) not in _MAP_TYPES}

_WORKSHARING = ("parallel for", "parallel for simd", "parallel loop", "simd", "loop")
_DISTRIBUTE = ("distribute", *(f"distribute {w}" for w in _WORKSHARING if "loop" not in w))
_TEAMS = ("teams", "teams loop", *(f"teams {d}" for d in _DISTRIBUTE))
_INNER = (*_TEAMS, *_DISTRIBUTE, *_WORKSHARING, "parallel", "for", "for simd")
_BY_ONE = ("single", "master", "masked")
_COMPUTE = ("target", *(f"target {i}" for i in (*_TEAMS, *_WORKSHARING, "parallel")))
_OTHERS = {
    "target data": "data",
    "target enter data": "enter data",
    "target exit data": "exit data",
    "target update": "update",
    "declare target": "declare target",
    "taskwait": "wait",
    "atomic": "atomic",
    "barrier": "barrier",
}
_ON_HOST = (*_COMPUTE, *(name for name in _OTHERS if name not in ("atomic", "barrier")))
_ON_DEVICE = (*_INNER, *_BY_ONE, "critical", "barrier", "atomic", "declare target")
_LOOP_LEAVES = frozenset(("distribute", "for", "simd", "loop"))


def leaves_of(directive: Directive) -> tuple[str, ...]:
    clause = directive.get("leaves")
    return clause.words if clause else ()


def parse(line: Piece, blank: Directive, on_device: bool) -> Directive | None:
    closing = re.match(r"end\s*|begin\s+(?=declare)|", line.word)
    assert closing
    head = line.cut(closing.end())
    valid = _ON_DEVICE if on_device else _ON_HOST
    spellings = {name.replace("for", "do") if line.fortran else name: name for name in valid}
    found = leading_words(head, spellings)
    if found is None:
        if on_device or head.word.startswith(("target", "declare mapper")):
            raise _unknown_directive(head, on_device)
        return None
    line.check_characters()
    spelled, rest = found
    full = spellings[spelled]
    leaves = (full,) if full in _OTHERS else tuple(full.split())
    loops = not _LOOP_LEAVES.isdisjoint(leaves)
    name = _OTHERS.get(full) or ("parallel" if full in _COMPUTE else "loop" if loops else "block")
    directive = replace(blank, name=name, combined=name == "parallel" and loops)
    if closing.group().startswith("end"):
        return replace(directive, name=f"end {name}")
    written = []
    if full == "declare target" and rest.text.startswith("("):
        inside, rest = rest.group()
        written.append(Written(replace(head, text="enter"), inside))
    elif full == "critical" and rest.text.startswith("("):
        rest = rest.group()[1]  # its name: ours all exclude each other
    clauses = [c for w in written + clause_list(rest) for c in _read(spelled, leaves, w)]
    return _completed(replace(directive, clauses=tuple(clauses)), spelled, leaves)


def _unknown_directive(head: Piece, on_device: bool) -> BuildError:
    name = re.match(rf"(?:declare\s+)?{NAME}|", head.text)
    assert name
    where = " in a `target` region" if on_device else ""
    return refuse(head.pos, f"OpenMP's `{name.group() or head.text}` is not supported{where}.")


def _completed(directive: Directive, spelled: str, leaves: tuple[str, ...]) -> Directive:
    pos, clauses = directive.pos, list(directive.clauses)
    if directive.name in ("data", "enter data", "exit data", "update"):
        if not any(clause.operands for clause in clauses):
            needed = "`to` or `from`" if directive.name == "update" else "`map`"
            raise refuse(pos, f"`{spelled}` needs a {needed} clause.", code="syntax")
    if directive.get("use_device"):
        if any(c.operands and c.name != "use_device" for c in clauses):
            raise refuse(
                pos,
                "`map` and `use_device_ptr` on one directive are not supported. Write two "
                "`target data` constructs, the one with `map` outside.",
            )
        directive = replace(directive, name="host_data")
    if directive.name in ("update", "host_data"):
        clauses.append(Clause("if_present", pos))
    if directive.name == "wait":
        clauses = [Clause("wait", pos)]
    elif directive.get("depend") and not directive.get("async"):
        # Deferred target tasks share one queue, which keeps every dependence between them.
        clauses.append(Clause("wait", pos))
    for limit in directive.all("vector_length")[:-1]:
        clauses.remove(limit)
    return replace(directive, clauses=(*clauses, Clause("leaves", pos, words=leaves)))


def _read(spelled: str, leaves: Sequence[str], written: Written) -> Iterator[Clause]:
    at, inside, word = written.name, written.inside, written.name.word
    valid = frozenset().union(*(_CLAUSES[leaf] for leaf in leaves))
    if word in _REFUSED:
        raise refuse(at.pos, f"OpenMP's `{word}` clause is not supported.")
    if word not in valid:
        hint = did_you_mean(word, valid)
        if word in ("for", "do", "distribute", "parallel", "teams", "simd", "loop"):
            hint = " The order is `target teams distribute parallel for simd`."
            hint = hint.replace(" for ", " do ") if at.fortran else hint
        raise at.error(f"`{at.text}` is not a clause of `{spelled}`.{hint}")
    if word in _HINTS:
        return
    if word == "nowait":
        if leaves[0].startswith("target"):
            yield read_clause("async", at, None)
    elif word in ("read", "write", "update", "capture"):
        yield read_clause(word, at, inside)
    elif not inside:
        raise at.error(f"`{at.text}` needs something in parentheses.")
    elif word == "map":
        yield _map(spelled, at, inside)
    elif leaves[0] == "declare target":
        yield read_clause("link" if word == "link" else "copyin", at, inside)
    else:
        yield from _with_argument(leaves, at, inside)


def _with_argument(leaves: Sequence[str], at: Piece, inside: Piece) -> Iterator[Clause]:
    word, bare = at.word, "".join(inside.word.split())
    match word:
        case "if":
            # One that concerns only threads may be ignored: the loop must be right either way.
            construct, condition = inside.prefix()
            if (construct.word if construct else leaves[0]).startswith("target"):
                yield read_clause("if", at, condition)
        case "device" if bare == "omp_get_default_device()":
            pass
        case "default" if bare in ("shared", "none"):
            pass
        case "defaultmap" if bare in ("tofrom:scalar", "tofrom"):
            yield Clause("defaultmap", at.pos)
        case "defaultmap" if bare in ("none", "default", "firstprivate:scalar", "tofrom:aggregate"):
            pass
        case "bind" if bare in ("teams", "parallel", "thread"):
            yield Clause("binding", at.pos, words=(bare,))
        case "device":
            modifier, number = inside.prefix()
            if modifier and modifier.word != "device_num":
                raise refuse(inside.pos, f"OpenMP's `device({inside.text})` is not supported.")
            yield read_clause("device_num", at, number)
        case "reduction" if re.match(r"(?!(min|max|iand|ior|ieor):)[A-Za-z_]\w*:\w", bare):
            message = f"`{bare.partition(':')[0]}` is not one of OpenMP's own reduction operators"
            raise refuse(inside.pos, f"{message}, and `declare reduction` is not supported.")
        case "lastprivate":
            yield replace(read_clause("private", at, inside), words=("last",))
        case "default" | "defaultmap" | "bind":
            raise refuse(inside.pos, f"OpenMP's `{word}({inside.text})` is not supported.")
        case "depend":
            yield Clause("depend", at.pos)
        case "safelen":  # iterations further apart than this may depend on each other
            yield Clause("safelen", at.pos, (Argument(inside.text),))
        case "num_teams":
            yield read_clause("num_gangs", at, inside.prefix()[1])
        case _:
            yield read_clause(_RENAMED.get(word, word), at, inside)


def _map(spelled: str, at: Piece, inside: Piece) -> Clause:
    """`map([modifier, ...] [type:] list)`"""
    directive = _OTHERS.get(spelled, "parallel")
    types = {word: kind.name for word, kind in _MAP_TYPES if directive in kind.directives}
    prefix, rest = inside.prefix()
    written = prefix.word.replace(",", " ").split() if prefix else []
    words = [w for w in written if w == "always"]
    kinds = [w for w in written if w not in ("always", "close", "present")] or [next(iter(types))]
    if len(kinds) > 1 or kinds[0] not in types:
        choices = ", ".join(f"`{name}`" for name in types)
        raise inside.error(
            f"`{' '.join(kinds)}` is not a map type of `{spelled}`."
            f"{did_you_mean(kinds[0], types)} The types are {choices}."
        )
    if kinds[0] == "delete":
        words.append("finalize")
    name = types[kinds[0]]
    if "present" in written and not words and directive in KINDS["present"].directives:
        name = "present"
    return Clause(name, at.pos, operands=operands(rest), words=tuple(words))
