"""Turns a region's IR into the list of its reads and writes (`accesses.py`). Start at `collect.py`.

An access is to a `Place` (`places.py`), whose subscripts are polynomials in the loops' counters
(`poly.py`, with their bounds in `ranges.py`). The interpreter that finds them is three classes,
each extending the last: `state.py` keeps the values, `evaluate.py` runs expressions, and
`execute.py` runs statements, with `counting.py` for loops. `reductions.py` recognises
accumulations, and `aliasing.py` says when two variables may name the same storage.
"""
