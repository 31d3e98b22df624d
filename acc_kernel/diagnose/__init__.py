"""What the user is told about a program that translates: notes, advice and warnings, with cures.

In: the scheduled regions. Out: `Diagnostic`s. `program.py` is the entry before a run.

- `feedback.py` and `data_notes.py` say what was done with each loop and clause; `sections.py`
  simplifies the extents that they quote.
- `races/` proves races, `privates.py` finds private scalars that have no value, and `data/`
  follows the two copies of each array through the host's code.
- `coalescing.py`, `inner_loops.py` and `routines.py` give advice.
- `after_run/` adds the cures to what the runtime found.
- `edits.py` makes a cure into changes of the user's own lines.
"""
