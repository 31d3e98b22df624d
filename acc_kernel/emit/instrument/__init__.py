"""The checks that are made while a kernel runs, for what analysis could not settle before.

In: a kernel that has been written. Out: its `Checks` (`launches.py`, the entry).

`open_races.py` finds what is left open. If anything is, or under `--check`, the kernel is written
again as a *checked version* (`checked_kernel.py`), whose accesses (`sites.py`) go through
runtime/include/acc_device_watch.h. Its launcher describes them to the runtime (`tables.py`), which
gives that version shadow memory and by default runs it in place of the first launch.
"""
