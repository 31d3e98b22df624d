"""`%%acc` and `%acc`, for any IPython kernel: `%load_ext acc_magics`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from acc_kernel.report.model import Report

    from .magic import AccMagics

__all__ = ["load_ipython_extension", "reports"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    from . import completion, exercises
    from .magic import AccMagics

    if "AccMagics" not in shell.magics_manager.registry:
        shell.register_magics(AccMagics(shell))
        completion.register(shell)
        # A learner who restarts the kernel goes on from where they were, without the first cell.
        given = {"check": exercises.check, "on_gpu": exercises.on_gpu}
        missing = {name: value for name, value in given.items() if name not in shell.user_ns}
        shell.push(missing, interactive=False)


def loaded() -> AccMagics | None:
    """This notebook's magics. There are none outside a notebook."""
    from IPython.core.getipython import get_ipython

    shell = get_ipython()
    return shell.magics_manager.registry.get("AccMagics") if shell else None


def reports() -> list[Report]:
    """The reports of this notebook's latest cells, oldest first, the failed ones too."""
    magics = loaded()
    return [run.report for run in magics.history.runs] if magics else []


def finish_looking(report: Report) -> None:
    """Waits for the report's second look, and takes it again if a later cell stopped it."""
    if magics := loaded():
        magics.session.looks.finish(report)
