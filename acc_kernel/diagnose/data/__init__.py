"""Warnings of stale, uninitialised and unordered data, found before the program runs.

The outline of each host procedure and the facts of each compute region come in, and diagnostics go
out. `flow` follows an outline, `transfers` applies each step to what `copies` knows of the host's
and the device's copy of each array, and `warnings` words what goes wrong.

After a run, `updates`, `boundaries`, `widening` and `absent` make the cures of what the runtime
found, in the lines that `placing` shows them.
"""
