"""The errors that C and C++ have in common, worded once."""

from __future__ import annotations

from ...diagnostics import BuildError, Pos, refuse
from ...ir.directives import COMPUTE, Directive

# What to do in place of the host's functions that device code most often calls.
HOST_ONLY_HINTS = {
    "fprintf": "Use `printf`.",
    "exit": "Use `assert` to stop the program.",
    "calloc": "Use `malloc` and `memset`.",
    **dict.fromkeys(
        ("rand", "random", "drand48"),
        "Fill an array with random numbers on the host, or write a generator with its own state.",
    ),
}


def host_only(name: str, pos: Pos) -> BuildError:
    hint = HOST_ONLY_HINTS.get(name, "Call it outside the region.")
    name = name.removeprefix("__builtin_")
    return refuse(pos, f"`{name}` exists only on the host, so device code cannot use it. {hint}")


def outside_function(directive: Directive) -> BuildError:
    return _misplaced(directive, f"`{directive.name}` can stand only inside a function.")


def before_declaration(directive: Directive) -> BuildError:
    message = f"`{directive.name}` must be followed by a statement, not by a declaration."
    return _misplaced(directive, message)


def without_loop(directive: Directive) -> BuildError:
    return _misplaced(directive, f"`{directive.title}` must be followed by a `for` loop.")


def without_function(routine: Directive) -> BuildError:
    if routine.target:
        return _misplaced(routine, f"`{routine.target}` is not a function that is declared here.")
    message = "`routine` must be followed by a function, or name one: `routine(name)`."
    return _misplaced(routine, message)


def _misplaced(directive: Directive, message: str) -> BuildError:
    return refuse(directive.pos, message, code="syntax")


def in_device_code(directive: Directive, in_routine: bool) -> BuildError:
    where = "a function that device code calls" if in_routine else "a compute region"
    hint = " Use `loop` for an inner loop." if directive.name in COMPUTE else ""
    return refuse(directive.pos, f"`{directive.name}` cannot stand inside {where}.{hint}")


def nested_case(keyword: str, pos: Pos) -> BuildError:
    return refuse(pos, f"In device code, `{keyword}` must stand directly in its `switch`.")


def with_call(error: BuildError, title: str, call: Pos) -> BuildError:
    """Add to an error in a function the call that made the function device code."""
    return error.with_note(call, f"{title} is called from device code here.")
