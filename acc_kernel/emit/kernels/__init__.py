"""Writes one scheduled kernel or routine as lines of C++, against runtime/include/acc_device.h.

The writer is three classes, each extending the last: `function.py` keeps the lines and the
variables' storage, `statements.py` writes statements, and `writers.py`, the entry, a whole
function. They hand parallel loops to `nests.py` (on a GPU's grid, `grids.py`; several iterations at
once, `tiles.py`; uneven ones, `refills.py`), private copies and reductions to `privates.py`, and
atomic statements to `atomics.py`. On a GPU, `addresses.py` and `alignment.py` make loads cheaper.
`lengths.py` keeps arrays of varying length off the heap.
"""
