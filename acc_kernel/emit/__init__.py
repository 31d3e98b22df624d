"""Writes a scheduled program as text.

In: `Region`s and the host's other directives. Out: the two files of a `DeviceProgram`.

- `kernel_file.py` is C++ for the device. `kernels/` writes the kernels and routines, and
  `instrument/` their checked versions.
- `launcher_file.py` is C for the host, with a function from `launchers/` for each directive.
- Both use `expressions.py` and `types.py`, which leave `long double` to `extended.py` and the
  formats of `printf` to `formats.py`.
"""
