"""The C front end.

`preprocess` runs the host's preprocessor and parses the directives. `toplevel` and `skeleton` find
declarations and statements among the tokens, and pycparser reads those that matter (`parsing`).
`sites` walks the host code; `statements` and `expressions` lower device code.

The C++ front end shares what needs no pycparser: `preprocess`, `tokens`, `skeleton`, `regions`,
`loops`, `operators`, `literals` and `library`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ...ir.program import Unit
    from ..request import Request


def translate(request: Request) -> Unit:
    from . import unit  # imported late, so that the shared modules load without pycparser

    return unit.translate(request)
