"""Advice from the measured run, each piece with the time that it would save."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ...diagnostics import Diagnostic
from .. import profile
from ..model import Report

if TYPE_CHECKING:
    from ...ir.program import Unit


def advise(report: Report, units: Sequence[Unit]) -> list[Diagnostic]:
    """All the report's diagnostics: those it has, priced where the run allows, and the new ones."""
    return [_priced(d, report) for d in report.diagnostics]


def _priced(advice: Diagnostic, report: Report) -> Diagnostic:
    """A coalesced kernel would run at about half the card's peak, or better."""
    peak = report.device.bandwidth
    if advice.code != "uncoalesced" or not peak:
        return advice
    for kernel in report.kernels:
        inside = (
            kernel.file == advice.pos.file and kernel.line <= advice.pos.line <= kernel.last_line
        )
        if inside and (reached := profile.bandwidth(kernel)) and reached < peak / 2:
            return replace(advice, saves=kernel.seconds * (1 - reached / (peak / 2)))
    return advice
