"""`scanf` and `read *` ask through Jupyter, as Python's `input()` does."""

from __future__ import annotations

from IPython.core.error import StdinNotImplementedError

from .live import Live

END_OF_INPUT = "^D"  # typed as two characters: a browser keeps Ctrl-D for itself


class Prompting(Live):
    prompts = True

    def input(self) -> str | None:
        try:
            line = input()
        except (EOFError, StdinNotImplementedError):  # nobody can answer, as under nbconvert
            return None
        return None if line == END_OF_INPUT else line
