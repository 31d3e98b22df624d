"""`%acc port`, and `%acc step`, which gives a port's steps as cells."""

from __future__ import annotations

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from acc_kernel.options import OptionError, Options

if TYPE_CHECKING:
    from acc_kernel.port.porting import Port

# The serial cell's own: a step must run on the device, and must not pass for that run.
_NOT_FOR_STEPS = re.compile(r"--device=serial|-acc=host|-noacc|--(label|result)=.*", re.DOTALL)


def for_steps(words: Sequence[str]) -> list[str]:
    """The options of a serial cell, as its ported cells are to have them."""
    kept: list[str] = []
    rest = iter(words)
    for word in rest:
        if word == "--":
            return [*kept, word, *rest]
        whole = [word, next(rest, "")] if word in ("--device", "--label", "--result") else [word]
        kept += [] if _NOT_FOR_STEPS.fullmatch("=".join(whole)) else whole
    return kept


@dataclass
class Walk:
    """A learner's way through a port."""

    port: Port
    words: Sequence[str]  # the options of its cells
    taken: int = 0

    @staticmethod
    def of(port: Port, own: Sequence[str], given: Options) -> Walk:
        """`own` are the options of the ported cell, if any, and `given` those of `%acc port`."""
        end = own.index("--") if "--" in own else len(own)
        arguments = given.arguments or own[end + 1 :]
        words = [*own[:end], *given.read_flags, *given.link_flags, *given.sources[1:]]
        words += ["--stdin", given.stdin] if given.stdin else []
        return Walk(port, [*words, "--", *arguments] if arguments else words)

    def cell(self, words: Sequence[str]) -> tuple[str, str]:
        """What to say of the step that the words after `%acc step` name, and its cell."""
        from acc_kernel.port.text import step_lines
        from acc_kernel.report.text import safe

        count = len(self.port.steps)
        numbers = {str(number): number for number in range(1, count + 1)}
        numbers |= {"": min(self.taken + 1, count), "last": count}
        if (number := numbers.get(" ".join(words))) is None:
            raise OptionError(f"`%acc step` takes a number from 1 to {count}, or `last`.")
        main, *others = self.port.texts
        if changed := [name for name in self.port.steps[number - 1].texts if name in others]:
            message = f"This step changes `{changed[0]}`. `%acc port -o FOLDER` writes every file."
            raise OptionError(message)
        self.taken = number
        header = shlex.join(["%%acc", "--label", f"step-{number}", *self.words])
        text = self.port.texts_after(number)[main].strip("\n")
        return safe("\n".join(step_lines(self.port, number))), f"{header}\n{text}"
