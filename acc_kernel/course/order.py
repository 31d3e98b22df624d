"""Which work of a run was free to go on at the same time, whatever the device made of that.

A timeline cannot tell: the `cpu` device does one thing at a time, and a GPU may end a short kernel
before the next is queued. So this reads the order in which the host asked for things, as the
runtime prints it under `NV_ACC_NOTIFY`:

    launch kernel ... queue=1    kernel A
    enter ... queue=2            a directive on queue 2,
    wait ... queue=1             whose `wait(1)` puts A before all that queue 2 does from now on
    download data ... queue=2    copy B, after A
    launch kernel ... queue=1    kernel C, which nothing puts after B: they may overlap
"""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import dataclass, field

NOTICES = {"NVCOMPILER_ACC_NOTIFY": "15"}  # launches, transfers, regions and waits
_NOTICE = re.compile(
    r"(?m)^(enter|wait|launch|upload|download)(?: kernel| data)?(?: file=.*? line=\d+)?"
    r"(?: queue=(-?\d+))?(?: name=(\w+) num_gangs=(\d+) .*| (?:construct|variable)=.*)?$"
)
_HOST = ""  # work with no `async` is in the host's own order


@dataclass
class Order:
    queues_at_once: int = 0  # the most async queues whose work may overlap
    kernels_at_once: int = 0  # the most kernels that may, with `async` or without
    copies: int = 0
    copies_beside_kernels: int = 0
    gangs: dict[str, int] = field(default_factory=dict)  # of each kernel's widest launch


def read(notices: str) -> Order:
    order, entered = Order(), _HOST
    # Each piece of work has a number. For each queue: that of its latest, and of its latest kernel.
    last_work: dict[str, int] = {}
    last_kernel: dict[str, int] = {}
    # For each queue, the latest work of every queue that must end before its own next work starts.
    follows: dict[str, dict[str, int]] = defaultdict(dict)
    lone_copies: dict[str, list[int]] = defaultdict(list)  # with no kernel beside them so far

    def put_after(queue: str, first: str) -> None:
        for other, work in list(follows[first].items()):
            follows[queue][other] = max(work, follows[queue].get(other, 0))

    for number, (what, queue, kernel, gangs) in enumerate(_NOTICE.findall(notices), 1):
        if what == "enter":
            entered = queue
        elif what == "wait":
            for first in [queue] if queue else list(follows):
                put_after(entered, first)
        else:
            put_after(queue, _HOST)
            follows[queue][queue] = last_work[queue] = number
            before = follows[queue]
            busy = [other for other, work in last_work.items() if work > before.get(other, 0)]
            order.queues_at_once = max(order.queues_at_once, len({queue, *busy} - {_HOST}))
            computing = [o for o in busy if last_kernel.get(o, 0) > before.get(o, 0)]
            if what == "launch":
                last_kernel[queue] = number
                order.kernels_at_once = max(order.kernels_at_once, 1 + len(computing))
                order.gangs[kernel] = max(int(gangs), order.gangs.get(kernel, 0))
                for other in busy:
                    while lone_copies[other] and lone_copies[other][-1] > before.get(other, 0):
                        lone_copies[other].pop()
            else:
                order.copies += 1
                if not computing:
                    lone_copies[queue].append(number)
    order.copies_beside_kernels = order.copies - sum(map(len, lone_copies.values()))
    return order
