"""Launchers: the C function that the host calls at each directive.

A `Site` comes in, with its scheduled `Region` and compiled kernels if it is a compute construct.
Lines of C go out, which read the site's slots (`ir/slots.py`) and call the runtime (acc_abi.h).

`clauses.py` writes the whole launcher of any other directive. For a compute construct, `regions.py`
puts the parts in order: the written clauses, the `implicit` ones, the `mapping` of each variable
with its `reach` and its `members`, the check of `attachments`, the launches with their `shapes`
and `work`, and `verify`.
"""
