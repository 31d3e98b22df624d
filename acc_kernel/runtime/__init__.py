"""The native code that compiled programs link against. It has no Python.

In come the calls of launchers (include/acc_abi.h) and of the program (include/openacc.h, fortran/).
Out go copies and launches on a device, and a trace of times and findings for execution/trace.py.
src/core/base.h is the map of the library, and runner/ starts a program.
"""
