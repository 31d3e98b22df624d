"""The registry of diagnostic codes, and the table that words findings. docs/codes.md is the manual.

The runtime and the data-flow analysis report facts: a kind of finding, and named fields. `FINDINGS`
words them. wording.py reads it for a report, and the build compiles it into the runtime, which
reads it where an executable runs alone. In a template,

    {section}    is that field; `{mapped.line}` and `{mapped.directive}` are of the place `mapped`
    {writes?}    is nothing, but needs the field
    <this|that>  is the first choice that has all the fields it needs, or else nothing

A related line or a cure that lacks a field or its place is left out. Each finding has the place
`here`. Most have the `variable` that they are about, and its `name`, which may include members.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Literal, NamedTuple

Severity = Literal["error", "warning", "advice", "note"]

# Each code stands under its usual severity. Whatever stops a program is an error.
_BY_SEVERITY: dict[Severity, str] = {
    "error": """not-present partly-present unknown-size syntax unsupported invalid-argument link
        crash limit no-device file toolchain interrupted internal""",
    "warning": """race stale-host stale-device uninitialized-device out-of-bounds async-hazard
        freed-while-mapped misused-reduction mismatch ignored-directive lost-precision input""",
    "advice": """repeated-transfer unused-transfer uncoalesced low-parallelism tiny-launches
        contended-atomic repeated-allocation no-overlap dependence implicit-reduction
        implicit-routine legacy-directive loose-directive portability compiler""",
    "note": """kernel schedule data implicit-data reduction checked unchecked openacc-equivalent
        flag-ignored device""",
}
SEVERITIES = {code: level for level, codes in _BY_SEVERITY.items() for code in codes.split()}

# The analysis and the run can both find these, and one fault is to get one warning.
FOUND_TWICE = (
    *("race", "stale-host", "stale-device", "uninitialized-device"),
    *("out-of-bounds", "async-hazard", "not-present"),
)


class Remedy(NamedTuple):
    """The template of a cure."""

    title: str = ""  # if there is none, the cure is named after the directive that it adds
    add: str = ""  # a directive, without its sentinel, to put ahead of the place `before`
    openmp: str = ""  # the same directive for an OpenMP program
    copy_at: str = ""  # the place, `mapped` or `unmapped`, whose clause is to copy in or out


class Finding(NamedTuple):
    code: str
    message: str
    related: Mapping[str, str] = {}  # what to say at each place, by the name of the place
    cures: tuple[Remedy | str, ...] = ()  # the cheapest is first; a string is a title alone

    @property
    def remedies(self) -> list[Remedy]:
        return [Remedy(cure) if isinstance(cure, str) else cure for cure in self.cures]


_MAPPER = "`{mapped.directive}`< on line {mapped.line}>"
_WHO = "<Iteration {iteration}|The device>"
_READER = "<The host{host?}|Iteration {iteration}|The device>"
_TOUCHES = "<writes{writes?}|reads>"
_PUT = {"mapped": "`{section}` is put on the device here"}
_PRESENT = {"mapped": "`{name}` is present from here."}
_CONCURRENT = "< Outside a compute region, `do concurrent` runs on the host.{concurrent?}>"
_KNOWN_AS = "< Line {known.line} knows it as `{known_as}`.>"
_DROPPED = {"unmapped": "This does not copy `{name}` back."}
_COPY_BACK = Remedy(
    "Use `copy` or `copyout` for it in the `{unmapped.directive}`< on line {unmapped.line}>",
    copy_at="unmapped",
)
_ALLOCATED = {"mapped": "`{name}` is allocated here, with no values."}
_ABSENT = {
    "use": "`{name}` is used here",
    "left": "<it was on the device only until the end of this construct{scoped?}"
    "|it left the device here>",
}
_NOT_COPIED_IN = f"{_MAPPER} allocates it without copying it in.{_KNOWN_AS}"
_NAME_ALL = "If the array is that large, name <`{whole}`|all of it> in the data clause"

FINDINGS = {
    # A sentence that a launcher or the system supplies.
    "said": Finding("{code}", "{message}", {"kernel": "in this kernel"}),
    "mixed-builds": Finding(
        "device",
        "The program and its shared libraries were not all built for the same device, or with the "
        "same `--check` and `--verify`. Build them again with the same options.",
    ),
    # ---- Both the data-flow analysis and the runtime find these. ----
    "stale-host": Finding(
        "stale-host",
        "<`{routine}`|The host> reads old values of `{name}`. The device wrote `{element}`"
        "< on line {writer.line}>, <but only in its own copy: in a `{private}` region a scalar is "
        "firstprivate|and `{unmapped.directive}` dropped the device's copy without copying it back"
        "|and the `{uncopied.directive}` of line {uncopied.line} copied nothing, because an "
        "earlier directive still keeps it on the device"
        "|and nothing has copied it back since>." + _KNOWN_AS + _CONCURRENT,
        {
            "writer": "The device writes `{name}` here.",
            **_DROPPED,
            **_PRESENT,
        },
        (
            _COPY_BACK,
            Remedy("", "update self({section}){variable?}", "target update from({section})"),
        ),
    ),
    "stale-device": Finding(
        "stale-device",
        _WHO + " reads old values of `{name}`. The host wrote `{element}`< on line {writer.line}>, "
        "and nothing has copied it to the device since: a data clause moves nothing that is "
        "already present." + _KNOWN_AS + _CONCURRENT,
        {"writer": "The host writes `{name}` here.", **_PRESENT},
        (Remedy("", "update device({section}){named?}", "target update to({section})"),),
    ),
    "unset-on-device": Finding(
        "uninitialized-device",
        _WHO + " reads <elements of {partly?}>`{element}` before anything has written "
        "<them{partly?}|it> there: " + _NOT_COPIED_IN,
        _ALLOCATED,
        (
            Remedy(f"Use `copy` or `copyin` for it in the {_MAPPER}", copy_at="mapped"),
            Remedy("", "update device({section}){before.file?}", "target update to({section})"),
        ),
    ),
    "unset-on-host": Finding(
        "uninitialized-device",
        "The host reads `{element}`, which was copied back from the device although nothing wrote "
        "it there: " + _NOT_COPIED_IN,
        _ALLOCATED,
        (Remedy(f"Use `copy` for it in the {_MAPPER}", copy_at="mapped"),),
    ),
    "hazard": Finding(
        "async-hazard",
        "<The host{host?}|Work on queue `{queue}`|Work on the default queue{queued?}"
        "|The copy at the end of the `data` region{at_end?}|Synchronous work> "
        "<removes{removes?}|writes{writes?}|reads> `{element}` while the "
        "<work of line {earlier.line}|`{earlier.directive}`>, on <queue `{earlier_queue}`"
        "|the default queue>, may still be <writing{earlier_writes?}|reading> it. "
        "Nothing waits for that queue.",
        {
            "earlier": "This is queued, and uses `{name}`.",
            "region": "<The region starts here{at_end?}|This does not wait for it>.",
        },
        (Remedy("", "wait<({earlier_queue})>< async({queue})| async{queued?}>", "taskwait"),),
    ),
    # ---- Only the data-flow analysis finds these. ----
    "lost-scalar": Finding(
        "stale-host",
        "The host never gets this value of `{name}`: in a `{private}` region a scalar is "
        "firstprivate, so the device writes only its own copy.",
        {"region": "No clause here copies `{name}` back."},
    ),
    "only-on-device": Finding(
        "stale-host",
        "The host reads `{name}`, whose values are only on the device, as those of a CuPy array or "
        "of a `device_resident` one are. Nothing has copied them to the host.",
        _PRESENT,
        (Remedy("", "update self({section})", "target update from({section})"),),
    ),
    "never-set": Finding(
        "uninitialized-device",
        "The device reads `{element}`, but nothing has given `{name}` a value, there or on the "
        "host. Copying it in would not help.",
        _ALLOCATED,
        ("Give `{name}` its first values in a loop on the device, before this",),
    ),
    # ---- Only the runtime finds the rest. ----
    "never-sent": Finding(
        "stale-device",
        _WHO + " reads the device's `{element}`, but only the host's has been given a value: "
        f"{_MAPPER} allocates it, and nothing has copied it to the device.{_KNOWN_AS}",
        _ALLOCATED,
        (Remedy("", "update device({section})", "target update to({section})"),),
    ),
    "host-write-lost": Finding(
        "stale-device",
        _READER
        + " reads an old value of `{element}`. The host changed it< on line {writer.line}>, "
        "but nothing sent that to the device, and `{copy.directive}`< on line {copy.line}> then "
        "copied the device's old value over it." + _KNOWN_AS,
        {"writer": "The host writes `{name}` here.", "copy": "This overwrites it."},
        ("Send the host's change with `update device` before that copy",),
    ),
    "device-write-lost": Finding(
        "stale-host",
        _READER
        + " reads an old value of `{element}`. The device changed it< on line {writer.line}>"
        ", but nothing brought that back, and `{copy.directive}`< on line {copy.line}> then copied "
        "the host's old value over it." + _KNOWN_AS,
        {"writer": "The device writes `{name}` here.", "copy": "This overwrites it."},
        ("Fetch the results with `update self` first, or send only what the host has changed",),
    ),
    "results-dropped": Finding(
        "stale-host",
        _WHO + " reads an old value of `{element}`. The device changed it< on line {writer.line}>, "
        "but `{unmapped.directive}`< on line {unmapped.line}> dropped it without copying it back."
        + _KNOWN_AS,
        {"writer": "The device writes `{name}` here.", **_DROPPED},
        (_COPY_BACK,),
    ),
    "stale-shared": Finding(
        "stale-host",
        "Python gets old values of `{name}`. The device writes it here, <and "
        "`{unmapped.directive}` dropped the device's copy without copying it back|and the program "
        "ends without copying it back>.",
        {**_DROPPED, **_PRESENT},
        (_COPY_BACK, "End with `{sentinel} exit data copyout({section})`"),
    ),
    "unset-shared": Finding(
        "uninitialized-device",
        "Python gets elements of `{name}` that were copied back from the device although nothing "
        "wrote them there: " + _NOT_COPIED_IN,
        cures=(Remedy(f"Use `copy` for it in the {_MAPPER}", copy_at="mapped"),),
    ),
    "buffer-in-use": Finding(
        "async-hazard",
        "`{name}` leaves the device here, while `{call.directive}`< on line {call.line}> may still "
        "be using it there. Nothing has waited for that request.",
        {"call": "MPI is given the device's `{name}` here.", **_PRESENT},
        ("Move the `MPI_Wait` or `MPI_Waitall` above this, while the data is still there",),
    ),
    "unstaged": Finding(
        "invalid-argument",
        "This MPI cannot read a device's memory, and for `{name}` no copy on the host can stand "
        "in for a buffer from `host_data`.",
        {},
        (
            "Give MPI the host's array, with `update self` before and `update device` after",
            "Use an Open MPI that was built with CUDA",
        ),
    ),
    "on-another-device": Finding(
        "not-present",
        "`{section}` is on device {there}, and this `{here.directive}` runs on device {number}. "
        "Each device has a memory of its own.",
        _PUT,
        (f"Choose the device, with `acc_set_device_num`, before the {_MAPPER}",),
    ),
    "unset-copied": Finding(
        "uninitialized-device",
        "`{name}` is copied to the host, but nothing has given it a value on the device. "
        "The host's values are overwritten with arbitrary ones.",
        _ALLOCATED,
        (
            Remedy(
                "If the device is to leave it as it is, use `copy`; if the host does not need it, "
                "`create` and `delete`",
                copy_at="mapped",
            ),
        ),
    ),
    "never-awaited": Finding(
        "async-hazard",
        "`{name}` is copied to the host asynchronously, but the program never waits for that copy. "
        "Whatever the host read from it may have been the old values.",
        cures=("Put a `wait` directive before the host uses it, or remove `async`",),
    ),
    "freed-in-flight": Finding(
        "async-hazard",
        "The host frees `{name}` without waiting for this asynchronous copy of it.",
        {"freed": "it is freed here"},
        ("Put a `wait` directive before the host uses or frees it",),
    ),
    "race": Finding(
        "race",
        "`{element}` is written by iteration {first} and <by{writes?}|read by iteration> {second}. "
        "<The gangs do not wait for each other between one gang loop and the next.{gangs?}"
        "|The iterations of the `{counter}` loop run at the same time, in no fixed order."
        "|The iterations of the loop run at the same time, in no fixed order.>",
        {
            "other": f"the other iteration {_TOUCHES} it here",
            "loop": "this makes the loop parallel",
        },
    ),
    "alias": Finding(
        "unchecked",
        "`{name}` and `{alias}` share memory, which was not checked for races: run with `--check`.",
    ),
    "not-present": Finding(
        "not-present",
        "`{section}` is not on the device, where this `{here.directive}` needs it.",
        _ABSENT,
        (
            Remedy("Put it on the device first", "enter data copyin({section}){variable?}"),
            "Put it on the device first, with `acc_copyin` or a data directive{unnamed?}",
        ),
    ),
    "unknown-size": Finding(
        "unknown-size",
        "`{name}` is not on the device, and its size is unknown, so it cannot be copied there.",
        _ABSENT,
        (
            "Add `<copy{writes?}|copyin>({name}<(1:n){fortran?}|[0:n]>)` to the directive, "
            "with its length for `n`",
        ),
    ),
    "wild-pointer": Finding(
        "not-present",
        f"{_WHO} {_TOUCHES}"
        " `{element}`, which is not on the device: the pointer to it holds "
        "<null{null?}|no device address>.",
        {"kernel": "in this kernel"},
        (
            "Name `{pointer}`, with its section, in a data clause after its parent: that copies it "
            "and attaches the pointer",
        ),
    ),
    "not-attached": Finding(
        "not-present",
        "The device's copy of `{pointer}` was never attached: it <still points to the host's memory"
        "{present?}|points to nothing there>. Copying `{name}` does not copy what its "
        "<elements{rows?}|members> point to.",
        _PUT,
        (
            "Name the rows too: `{name}[0:n][0:m]`{rows?}",
            Remedy("Attach it", "enter data attach({pointer}){attachable?}"),
            "Name `{pointer}<{fortran?}|[0:n]>` in a data clause too, after `{name}`{absent?}",
        ),
    ),
    "partly-present": Finding(
        "partly-present",
        "Only part of `{wanted}` is on the device: `{section}` is there, which leaves out "
        "{missing} of it. Data is present as a whole or not at all.",
        {**_PUT, "freed": "its memory was freed here, with no `exit data delete` before it"},
        ("Name all of `{wanted}` in that earlier " + _MAPPER, "Name no more than `{section}` here"),
    ),
    "in-gaps": Finding(
        "partly-present",
        "`{wanted}` lies in the gaps between the elements of `{section}`, which is on the device "
        "without it. Interleaved sections must go there together.",
        _PUT,
        (f"Name the whole array in that earlier {_MAPPER}",),
    ),
    "member-absent": Finding(
        "partly-present",
        "This region uses `{member}`, but reaches `{name}` through its part `{section}`, which is "
        "on the device by itself.",
        _PUT,
        ("Name the whole of `{name}` in that earlier " + _MAPPER,),
    ),
    "still-held": Finding(
        "unsupported",
        "`target exit data` cannot take `{name}` from a `target data` region that is still open.",
        _PUT,
        ("Map it with `target enter data`, or let the region's end remove it",),
    ),
    "impossible-section": Finding(
        "out-of-bounds",
        "`{wanted}` cannot be a section of an array: its length is negative or far too large.",
        cures=(
            "Check that the length has been given a value, and that computing it does not "
            "overflow an `int`",
        ),
    ),
    "past-allocation": Finding(
        "out-of-bounds",
        "`{wanted}` ends {excess} past the end of the host's allocation, which has {size}.",
        cures=("Shorten the section: it is `[first:length]`, counted in elements{c?}",),
    ),
    "range-outside": Finding(
        "out-of-bounds",
        f"This {_TOUCHES}"
        " <`{element}`|`{name}` up to {distance} ><elements {several?}|element {distance?}>"
        "<past the end{above?}{distance?}|before the start{distance?}>, but only `{section}` is "
        "on the device.",
        _PUT,
        (_NAME_ALL, "Otherwise, correct the loop's bounds or the subscript"),
    ),
    "element-outside": Finding(
        "out-of-bounds",
        f"{_WHO} {_TOUCHES}"
        " `{element}`, <but only `{section}` is on the device"
        "|which is outside all that the device holds>.",
        _PUT,
        (_NAME_ALL + "{section?}", "Correct the loop's bounds or the subscript"),
    ),
    "freed-while-mapped": Finding(
        "freed-while-mapped",
        "`{section}` was freed on the host while it was still on the device. <Whatever is at that "
        "address now is mistaken for it here.{reused?}|Its device memory is never released, and a "
        "later allocation at the same address would be mistaken for it.>",
        {"mapped": _PUT["mapped"] + "{elsewhere?}", "freed": "it is freed here"},
        (
            "<Free it after the end of the `data` region{structured?}|Remove it from the device "
            "before freeing it: `{sentinel} exit data delete({section})`{variable?}"
            "|Call `acc_delete` before freeing it>",
        ),
    ),
    "mismatch": Finding(
        "mismatch",
        "After this region, `{element}<, element {index}>{member}` is {got} on the device, but "
        "{expected} when the region runs in sequence on the same inputs."
        "< {count} of its {total} elements differ.>",
        cures=(
            "Look for a dependence between iterations, or a missing `reduction`, `private` or "
            "`atomic`; `--check` names the iterations",
            "If the region compares or truncates reals, it may be only that the GPU rounds `a*b+c` "
            "once{gpu?}",
        ),
    ),
    "out-of-memory": Finding(
        "limit",
        "<`{wanted}`|This> needs {size} of device memory, but only {free} is free. The program "
        "already holds {held}, and <is limited to{limited?}|the device has> {limit}.",
        {"mapped": "`{section}` takes {largest}"},
        (
            "Check the section's length, make the problem smaller, or `delete` data that is no "
            "longer needed",
        ),
    ),
    "kernel-fault": Finding(
        "crash",
        "<This{certain?}|A> kernel <used an address that is not on the GPU{illegal?}"
        "|used a misaligned address{misaligned?}|ran for longer than this GPU allows{timeout?}"
        "|failed an assertion{assertion?}|stopped with a fault> ({reason}).",
        {"suspect": "it may have been this one"},
        (
            "Look for a subscript out of bounds, or a pointer inside a struct whose target no data "
            "clause names; `--check` finds either{illegal?}",
            "If a routine is deeply recursive, give each thread more stack, as with "
            "NV_ACC_CUDA_STACKSIZE=16K{stack?}",
        ),
    ),
    "wrong-gpu": Finding(
        "no-device",
        "The kernels were built for another GPU than the {gpu}, or for a newer driver than "
        "CUDA {driver} ({reason}).",
        cures=(
            "Build the program again on this machine; `acc doctor` checks the driver and NVRTC",
        ),
    ),
    "no-gpu": Finding("no-device", "{reason}", cures=("Build it for `--device cpu`",)),
    "no-such-device": Finding(
        "no-device",
        "There is no device {number}: the highest number is {highest}. "
        "Device {substitute} stands in for it.",
        cures=("Take the number modulo `acc_get_num_devices`",),
    ),
}
