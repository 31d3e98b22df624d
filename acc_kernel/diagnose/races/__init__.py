"""Turns the conflicts that analysis has proved into `race` warnings.

`loops.py`, the entry, has those between the iterations of one loop, and `gangs.py` those between
gangs. `witness.py` finds an element and two iterations to show, and `cures.py` what to change.
"""
