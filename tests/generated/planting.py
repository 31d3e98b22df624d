"""The single mistakes that can be planted in the directives of a valid program's text.

Each is a slip that people make: a directive or an operand left out, or one clause written for
another. They are planted in the text, so that they fit generated and written programs alike.
"""

import re
from dataclasses import dataclass

from acc_kernel.diagnostics import Edit
from acc_kernel.source.brackets import listed_in, words

DIRECTIVE = re.compile(r"(?i)(\s*(?:#\s*pragma\s+acc|!\$acc)\s+)([^!]*?)\s*(?://.*|/\*.*|!.*)?$")
# What may be written in place of each clause, for one of its operands. None leaves that out.
SLIPS = {
    "copy": ("copyin", "copyout", "create", None),
    "copyin": ("create", "copyout", None),
    "copyout": ("copyin", "create", None),
    "create": (None,),
    "present": (None,),
    "self": ("device", None),
    "host": ("device", None),
    "device": ("self", None),
    "private": (None,),
    "firstprivate": ("private",),
    "reduction": ("private", None),
}
DYNAMIC_SLIPS = {"copyin": ("create",), "copyout": ("delete",)}
OTHER_OPERATOR = {
    **{"+": "max", "*": "+", "max": "+", "min": "max"},
    **{"&&": "||", "||": "&&", ".and.": ".or.", ".or.": ".and."},
}


@dataclass(frozen=True)
class Mistake:
    kind: str  # as in "copy -> copyin"
    edit: Edit
    variables: frozenset[str]  # any of these is the right one to name; with none, any at all is


def edited(lines, edits):
    lines = list(lines)
    for edit in sorted(edits, key=lambda edit: (edit.line, edit.remove), reverse=True):
        lines[edit.line - 1 : edit.line - 1 + edit.remove] = edit.lines
    return lines


def mistakes_in(lines):
    """A directive that is continued over several lines is left alone."""
    for number, line in enumerate(lines, 1):
        found = DIRECTIVE.match(line)
        if not found or "&" in (found[2][-1:], lines[number - 2].rstrip()[-1:]) or "\\" in line:
            continue
        for kind, text, named in _slips(words(found[2]), lines[number : number + 2]):
            edit = Edit("", number, 1, (found[1] + text,) if text else ())
            yield Mistake(kind, edit, frozenset(re.findall(r"[a-z_]\w*", named.lower())[:1]))


def _slips(parts, following):
    """Triples: the kind of mistake, the directive's new text, and what starts with its variable."""
    name = parts[0][0] if parts else "end"
    if name == "wait":
        yield "no wait", "", ""
    elif name == "atomic":
        is_update = [word for word, _ in parts[1:]] in ([], ["update"])
        if is_update and "end atomic" not in following[-1].lower():
            yield "no atomic", "", following[0]
    elif name not in ("end", "routine", "declare", "host_data", "set", "init"):
        for at, (word, text) in enumerate(parts):
            before, after = ([text for _, text in some] for some in (parts[:at], parts[at + 1 :]))
            for kind, clauses, named in _clause_slips(name, word, text):
                rest = [*before, *clauses, *after]
                is_empty = not any("(" in each for each in rest if not each.startswith("async"))
                if not (is_empty and name == "data"):
                    yield kind, "" if is_empty and name == "update" else " ".join(rest), named


def _clause_slips(directive, word, text):
    operator, operands = re.fullmatch(r"\w+\s*(?:\((?:([^:([]*):)?(.*)\))?", text, re.S).groups("")
    operands = [each.strip() for each in listed_in(operands) if each.strip()]
    if word == "wait":
        yield "no wait", [], ""
    if word == "async" and operands and operands[0].isdigit():
        yield "another queue", [f"async({int(operands[0]) + 1})"], ""
    if word == "self" and directive != "update":
        return
    prefix = f"{operator}:" if operator else ""
    for operand in operands:
        others = [each for each in operands if each != operand]
        kept = [f"{word}({prefix}{', '.join(others)})"] if others else []
        for slip in (DYNAMIC_SLIPS if directive in ("enter", "exit") else SLIPS).get(word, ()):
            written = [f"{slip}({operand})"] if slip else []
            yield f"{word} -> {slip}" if slip else f"no {word}", kept + written, operand
        if word == "reduction" and (other := OTHER_OPERATOR.get(operator.strip().lower())):
            yield "another operator", [*kept, f"reduction({other}:{operand})"], operand
