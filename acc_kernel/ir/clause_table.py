"""What each clause is and does, said once for every language and every stage.

The parser, the glue, the launchers, the data-flow warnings and the feedback all ask this table. So
a clause that does what the runtime can already do needs one row, and nothing else:

    Kind("keep", "variables", _REGIONS, _MAPS | {"copies in", "copies out"}, action="COPY",
         meaning="to the device and back"),

Elsewhere, ask for a trait and not for a list of names: `clause.has("copies out")`, or
`directive.operands(*clauses_with("maps"))`.
"""

from __future__ import annotations

from collections.abc import Set
from dataclasses import dataclass
from typing import Literal

Trait = Literal[
    "once",  # it may appear only once on a directive
    "per device",  # it may follow `device_type`
    "may be bare",  # its parentheses are optional
    "positive",  # its values must be at least 1
    "on host",  # the host evaluates its expressions and operands, and passes them in slots
    "data",  # it is one of the specification's data clauses
    "maps",  # it gives host data a counterpart on the device, unless it has one already
    "copies in",
    "copies out",
    "releases",  # it ends a mapping and copies nothing
    "requires",  # the data must be on the device already
    "may not map",  # under it, the data may or may not have a counterpart
    "names target",  # a C pointer with no section stands for what it points to
    "names pointer",  # it acts on a pointer, and never on what that points to
]
# How what stands in the parentheses is read. `directives/clauses.py` has a reader for each form.
Form = Literal[
    "bare", "variables", "reduction", "values", "condition", "collapse", "level", "wait", "default",
    "device types", "procedure",
]  # fmt: skip


@dataclass(frozen=True)
class Kind:
    name: str
    form: Form
    directives: tuple[str, ...]  # where it may stand; `parallel loop` takes the clauses of both
    traits: Set[Trait] = frozenset()
    words: str = ""  # its modifiers, or the keys of its values with the default key first
    action: str = ""  # what `acc_rt_data` does with each operand: acc_abi.h's name, less `ACC_`
    meaning: str = ""  # its sentence in the feedback
    dynamic_meaning: str = ""  # the sentence on `enter data` or `exit data`, if that is another
    old_names: str = ""  # from OpenACC 1.0 and the PGI Accelerator model
    openmp: str = ""  # the clauses or map types of OpenMP that are read as this clause


COMPUTE = ("parallel", "serial", "kernels")
# On these, `device_type` selects a device. Elsewhere it qualifies the clauses that follow it.
SELECT_DEVICE = ("init", "shutdown", "set")
_REGIONS = (*COMPUTE, "data")
_QUEUED = (*_REGIONS, "enter data", "exit data", "update")
_SIZED = ("parallel", "kernels")

_DATA: Set[Trait] = {"data", "on host"}
_MAPS: Set[Trait] = _DATA | {"maps"}
_SETTING: Set[Trait] = {"on host", "once"}
_TUNING: Set[Trait] = {"once", "per device", "positive"}

# fmt: off
KINDS = {kind.name: kind for kind in (
    # Data
    Kind("copy", "variables", (*_REGIONS, "declare"), _MAPS | {"copies in", "copies out"},
         words="always alwaysin alwaysout capture", action="COPY",
         old_names="pcopy present_or_copy", openmp="tofrom",
         meaning="to the device at the start and back at the end, unless already present"),
    Kind("copyin", "variables", (*_REGIONS, "declare", "enter data"), _MAPS | {"copies in"},
         words="readonly always alwaysin capture", action="COPYIN",
         old_names="pcopyin present_or_copyin",
         openmp="to", meaning="to the device at the start, unless already present",
         dynamic_meaning="to the device, unless already present"),
    Kind("copyout", "variables", (*_REGIONS, "declare", "exit data"), _MAPS | {"copies out"},
         words="zero always alwaysout capture", action="COPYOUT",
         old_names="pcopyout present_or_copyout",
         meaning="allocated at the start and copied back at the end, unless already present",
         dynamic_meaning="copied back and released, when its last reference goes", openmp="from"),
    Kind("create", "variables", (*_REGIONS, "declare", "enter data"), _MAPS,
         words="zero capture", action="CREATE", old_names="pcreate present_or_create",
         openmp="alloc", meaning="allocated on the device, and never copied"),
    Kind("delete", "variables", ("exit data",), _DATA | {"releases"}, action="DELETE",
         openmp="release delete", meaning="released without being copied back"),
    Kind("present", "variables", (*_REGIONS, "declare"), _DATA | {"requires", "names target"},
         action="PRESENT", meaning="must be on the device already"),
    Kind("no_create", "variables", _REGIONS, _DATA | {"may not map", "names target"},
         action="NO_CREATE"),
    Kind("deviceptr", "variables", (*_REGIONS, "declare"), _DATA | {"may not map", "names target"},
         openmp="is_device_ptr has_device_addr"),
    Kind("attach", "variables", (*_REGIONS, "enter data"), _DATA | {"names pointer"},
         action="ATTACH"),
    Kind("detach", "variables", ("exit data",), _DATA | {"names pointer"}, action="DETACH"),
    Kind("device_resident", "variables", ("declare",), _DATA, action="CREATE",
         meaning="its values are on the device only"),
    Kind("link", "variables", ("declare",), _DATA | {"may not map"}),
    Kind("use_device", "variables", ("host_data",), {"on host", "names target"},
         action="USE_DEVICE", openmp="use_device_ptr use_device_addr"),
    Kind("host", "variables", ("update",), {"on host", "copies out"}, action="UPDATE_HOST",
         old_names="updateout", openmp="from", meaning="from the device to the host"),
    Kind("device", "variables", ("update",), {"on host", "copies in"}, action="UPDATE_DEVICE",
         old_names="updatein", openmp="to", meaning="from the host to the device"),
    Kind("default", "default", _REGIONS, {"once"}),
    Kind("finalize", "bare", ("exit data",)),
    Kind("if_present", "bare", ("host_data", "update")),

    # Private copies
    Kind("private", "variables", ("parallel", "serial", "loop"), {"on host"}),
    Kind("firstprivate", "variables", ("parallel", "serial"), {"on host"}),
    Kind("reduction", "reduction", ("parallel", "serial", "loop"), {"on host"}),

    # Whether, where and when a directive acts. On `update`, `self` is read as `host`.
    Kind("if", "condition", (*_QUEUED, "host_data", "wait", "atomic", *SELECT_DEVICE), _SETTING),
    Kind("self", "condition", (*COMPUTE, "update"), _SETTING | {"may be bare"}),
    Kind("async", "values", (*_QUEUED, "wait"), _SETTING | {"per device", "may be bare"}),
    Kind("wait", "wait", _QUEUED, {"on host", "per device", "may be bare"}),
    Kind("device_type", "device types", (*_REGIONS, "loop", "update", "routine", *SELECT_DEVICE)),
    Kind("device_num", "values", SELECT_DEVICE, _SETTING),
    Kind("default_async", "values", ("set",), _SETTING),

    # Parallelism
    Kind("num_gangs", "values", _SIZED, _TUNING | {"on host"}),
    Kind("num_workers", "values", _SIZED, _TUNING | {"on host"}),
    Kind("vector_length", "values", _SIZED, _TUNING | {"on host"},
         openmp="thread_limit num_threads"),
    Kind("gang", "level", ("loop", "routine"), _TUNING | {"may be bare"}, words="num dim static"),
    Kind("worker", "level", ("loop", "routine"), _TUNING | {"may be bare"}, words="num"),
    Kind("vector", "level", ("loop", "routine"), _TUNING | {"may be bare"}, words="length"),
    Kind("seq", "bare", ("loop", "routine"), {"per device"}),
    *(Kind(name, "bare", ("loop",), {"per device"}) for name in ("independent", "auto")),
    Kind("collapse", "collapse", ("loop",), _TUNING),
    Kind("tile", "values", ("loop",), _TUNING),

    # Routines and atomics
    Kind("bind", "procedure", ("routine",), {"once", "per device"}),
    Kind("nohost", "bare", ("routine",)),
    *(Kind(name, "bare", ("atomic",)) for name in ("read", "write", "update", "capture")),

    # No directive lists these: the `cache` directive's own list, and two of PGI's (legacy.py).
    Kind("cache", "variables", (), words="readonly"),
    Kind("local", "variables", ()),
    Kind("kernel", "bare", ()),
)}
# fmt: on

MODERN_NAMES = {old: kind.name for kind in KINDS.values() for old in kind.old_names.split()}


def clauses_with(*traits: Trait) -> tuple[str, ...]:
    """The names of the clauses that have any of these traits."""
    return tuple(name for name, kind in KINDS.items() if not kind.traits.isdisjoint(traits))


def mapping_clause(traits: Set[Trait]) -> str:
    """Which of `copy`, `copyin`, `copyout` and `create` makes the copies among these traits."""
    copies = {"copies in", "copies out"}
    return next(n for n in clauses_with("maps") if copies & KINDS[n].traits == copies & traits)


def adding(copy: Trait, *among: Trait) -> dict[str, str]:
    """For each such clause that does not make this copy, the clause that makes it as well."""
    lacking = (KINDS[name] for name in clauses_with(*among) if copy not in KINDS[name].traits)
    return {kind.name: mapping_clause(kind.traits | {copy}) for kind in lacking}


def dropping(copy: Trait, name: str) -> str | None:
    """The clause that maps as this one does, but without this copy; None if it makes none."""
    traits = KINDS[name].traits
    return mapping_clause(traits - {copy}) if {"maps", copy} <= traits else None
