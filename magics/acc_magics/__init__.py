"""`%%acc` and `%acc`, for any IPython kernel: `%load_ext acc_magics`."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from acc_kernel.report.model import Report

__all__ = ["load_ipython_extension", "reports"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    from . import completion
    from .magic import AccMagics

    if "AccMagics" not in shell.magics_manager.registry:
        shell.register_magics(AccMagics(shell))
        completion.register(shell)


def reports() -> list[Report]:
    """The reports of this notebook's latest cells, oldest first, the failed ones too."""
    from IPython.core.getipython import get_ipython

    shell = get_ipython()
    magics = shell and shell.magics_manager.registry.get("AccMagics")
    return [run.report for run in magics.history.runs] if magics else []


def finish_looking(report: Report) -> None:
    """Waits for the report's second look, and takes it again if a later cell stopped it."""
    from IPython.core.getipython import get_ipython

    shell = get_ipython()
    if magics := shell and shell.magics_manager.registry.get("AccMagics"):
        magics.session.looks.finish(report)
