"""What Tab offers and what Shift-Tab says in the code of an `%%acc` cell.

Which clauses exist, where they may stand and what the data clauses do comes from the clause table.
"""

from __future__ import annotations

import re
import textwrap

from acc_kernel.directives.rules import ALLOWED, ENDED
from acc_kernel.ir.clause_table import KINDS, MODERN_NAMES

_SENTINEL = re.compile(r"(?i)[ \t]*(?:#[ \t]*pragma[ \t]+|[!c*]\$)acc\b&?")
_CONTINUED = re.compile(r"(?i)\\[ \t]*\n|&[ \t]*\n[ \t]*!\$acc&?")
_WIDTH = 72  # of an explanation's lines: JupyterLab's tooltip does not wrap them

DIRECTIVES = {
    "parallel": "Runs a block on the device, in every gang. You promise that its loops are safe.",
    "kernels": "Runs a block on the device. The compiler takes the loops that it proves safe.",
    "serial": "Runs a block on one thread of the device.",
    "loop": "Says how the iterations of the next loop are shared out.",
    "data": "Keeps data on the device for the length of a block.",
    "enter data": "Puts data on the device, where it stays until an `exit data`.",
    "exit data": "Ends the stay on the device that an `enter data` began.",
    "host_data": "In its block, the named variables stand for their addresses on the device.",
    "update": "Copies data that is on the device already, in either direction.",
    "wait": "Waits for the named queues, or for all.",
    "cache": "Hints that these elements are worth keeping in the fastest memory.",
    "atomic": "Makes an access to one variable a single step, which no other thread divides.",
    "declare": "Gives variables a copy on the device for as long as they exist.",
    "routine": "Compiles a procedure for the device.",
    "init": "Starts the device, so that the first region does not pay for that.",
    "shutdown": "Releases the device.",
    "set": "Chooses the device, or the default queue.",
}
# The clauses whose row in the table has no `meaning`, since the feedback needs none.
CLAUSES = {
    "no_create": "uses the device's copy if there is one, and makes none",
    "deviceptr": "these pointers hold addresses on the device already",
    "attach": "points the device's copy of a pointer at the device's copy of its target",
    "detach": "undoes an `attach`",
    "device_resident": "the data exists only on the device",
    "link": "the data goes to the device only when a data clause names it",
    "use_device": "in this block, the variable stands for its address on the device",
    "default": "`none`: every variable needs a clause; `present`: arrays must be there already",
    "finalize": "releases the data however many `enter data` hold it",
    "if_present": "skips data that is not on the device, which is otherwise an error",
    "private": "each iteration of the loop, or each gang, has its own copy, with no first value",
    "firstprivate": "each gang has its own copy, which starts with the host's value",
    "reduction": "each thread has its own copy, and the operator combines them at the end",
    "if": "the directive acts only when the condition holds",
    "self": "on `update`, from the device to the host; elsewhere, runs the region on the host",
    "async": "puts the work in a queue, and the host goes on without waiting",
    "wait": "the work starts when the named queues, or all, have finished",
    "device_type": "the clauses that follow, or the directive, are for this kind of device",
    "device_num": "the number of the device",
    "default_async": "the queue that a bare `async` means",
    "num_gangs": "how many gangs run the region",
    "num_workers": "how many workers each gang has",
    "vector_length": "how many vector lanes each worker has",
    "gang": "iterations are shared among gangs: a GPU's thread blocks",
    "worker": "iterations are shared among the workers of a gang",
    "vector": "iterations are shared among vector lanes: best for a loop over adjacent elements",
    "seq": "iterations run in order, on one thread",
    "independent": "you promise that the iterations do not depend on each other",
    "auto": "the loop is parallel only if the compiler proves that safe",
    "collapse": "treats this many nested loops as one",
    "tile": "cuts nested loops into tiles of these sizes, the innermost first",
    "bind": "the device calls this other procedure instead",
    "nohost": "the procedure is not needed on the host",
    "read": "reads a variable in one step",
    "write": "writes a variable in one step",
    "update": "reads, changes and writes a variable in one step",
    "capture": "updates a variable and keeps its old or new value, in one step",
}


def completions(cell: str, cursor: int) -> tuple[str, list[str]]:
    """The word that ends at the cursor, and what it may become.

    Outside a directive, and within a clause's parentheses, that is one of the cell's own names.
    """
    word = re.split(r"\W", cell[:cursor])[-1]
    start = cursor - len(word)
    before = _words_before(cell, start)
    if before is None:
        choices = set(re.findall(r"\b[^\W\d]\w*", f"{cell[:start]} {cell[cursor:]}"))
    else:
        choices = set(ALLOWED.get(_directive(before), ()))
        names = [*ALLOWED, *(f"end {name}" for name in ENDED if _has_ends(cell))]
        longer = (name.split() for name in names if len(name.split()) > len(before))
        choices |= {name[len(before)] for name in longer if name[: len(before)] == before}
        choices = {choice.upper() for choice in choices} if word.isupper() else choices
    return word, sorted(choice for choice in choices if choice.startswith(word))


def explanation(cell: str, cursor: int) -> str | None:
    """Of the clause that the cursor is in or just after, or else of the directive."""
    end = cursor + len(re.split(r"\W", cell[cursor:])[0])
    words = _words_before(cell, end, in_parentheses=True)
    if not words:
        return None
    words = words[1:] if words[0] == "end" else words
    directive = _directive(words)
    if not directive:  # the cursor may be on the first of a name's two words
        directive = _directive(words := [*words, *cell[end:].lower().split()[:1]])
    if not directive:
        return None
    if len(words) == len(directive.split()):
        parts = [directive] if directive in DIRECTIVES else words
        said = " ".join(DIRECTIVES[part] for part in parts)
        listed = ", ".join(sorted(ALLOWED[directive])) or "none"
        return _paragraphs(f"{directive}: {said}", f"Clauses: {listed}.")
    kind = KINDS.get(MODERN_NAMES.get(words[-1], words[-1]))
    if not kind or not kind.directives:
        return None
    meaning = kind.meaning or CLAUSES[kind.name]
    if directive in ("enter data", "exit data"):
        meaning = kind.dynamic_meaning or meaning
    return _paragraphs(f"{kind.name}: {meaning}.", f"Allowed on: {', '.join(kind.directives)}.")


def _words_before(cell: str, end: int, in_parentheses: bool = False) -> list[str] | None:
    """The directive's name and its clauses' names up to `end`. None if that is in no directive."""
    line = _CONTINUED.sub(" ", cell[:end]).rpartition("\n")[2]
    if not (sentinel := _SENTINEL.match(line)):
        return None
    words, depth = [], 0
    for token in re.findall(r"\w+|[()]", line[sentinel.end() :].lower()):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if depth == 0 and token != ")":
            words.append(token)
    return words if depth == 0 or in_parentheses else None


def _directive(words: list[str]) -> str:
    return next((name for n in (2, 1) if (name := " ".join(words[:n])) in ALLOWED), "")


def _has_ends(cell: str) -> bool:
    """Only Fortran closes its constructs with `end`."""
    return "$acc" in cell.lower()


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(textwrap.fill(text, _WIDTH) for text in texts)
