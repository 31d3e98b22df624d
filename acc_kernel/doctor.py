"""Checks of an installation, each fault with its cure."""

from __future__ import annotations

import importlib.util
import shutil
from collections.abc import Callable, Sequence
from typing import NamedTuple

from .diagnostics import BuildError
from .execution import devices, limits
from .execution.session import Session, diagnostics_of
from .options import Options
from .toolchain import compilers, libraries, nvrtc, support
from .toolchain.cache import Cache

_TRIAL = """
int sum = 0;
#pragma acc parallel loop reduction(+ : sum)
for (int i = 1; i <= 100; i++) sum += i;
printf("%d", sum);
"""


class Finding(NamedTuple):
    subject: str
    ok: bool
    detail: str
    cure: str = ""
    needed: bool = True  # without it, not even a C cell runs


def examine() -> list[Finding]:
    checks: list[tuple[str, Callable[[], str], bool]] = [
        ("System", _system, True),
        ("C compiler", lambda: _compiler("c"), True),
        ("C++ compiler", lambda: _compiler("c++"), True),
        ("Fortran compiler", lambda: _compiler("fortran"), False),
        ("C++ cells", _libclang, False),
        ("GPU and NVRTC", _gpu, False),
        ("MPI", libraries.mpirun, False),
        ("Jupyter kernel", _kernelspec, False),
        ("Build cache", _cache, True),
        ("Limits", _limits, True),
    ]
    findings = [_check(*each) for each in checks]
    if is_healthy(findings):
        findings.append(_check("Trial run", _trial, True))
    return findings


def is_healthy(findings: Sequence[Finding]) -> bool:
    return all(finding.ok for finding in findings if finding.needed)


def render(findings: Sequence[Finding]) -> str:
    lines = []
    for finding in findings:
        mark = "ok" if finding.ok else "FAULT" if finding.needed else "absent"
        lines.append(f"{mark:<7}{finding.subject:<18}{finding.detail}")
        lines += [" " * 25 + finding.cure] if finding.cure else []
    return "\n".join(lines)


def _check(subject: str, check: Callable[[], str], needed: bool) -> Finding:
    try:
        return Finding(subject, True, check(), needed=needed)
    except (BuildError, OSError) as error:
        detail, _, cure = diagnostics_of(error)[0].message.partition(". ")
        return Finding(subject, False, detail, cure, needed)


def _system() -> str:
    if fault := support.system_fault():
        raise compilers.problem(fault)
    return support.system()


def _compiler(language: compilers.Language) -> str:
    return f"{' '.join(compilers.find(language).command)}, GCC {compilers.version(language)}"


def _libclang() -> str:
    if importlib.util.find_spec("clang") is None:
        cure = 'In the project\'s folder, run `pip install ".[cpp]"`.'
        raise compilers.problem(f"libclang is not installed. {cure}")
    return "libclang is installed"


def _gpu() -> str:
    try:
        choice = devices.choose("gpu", Cache())
    except BuildError as error:
        reason = error.diagnostics[0].message
        raise compilers.problem(f"{reason} Until then, programs run on the `cpu` device.") from None
    assert choice.architecture
    version = ".".join(map(str, nvrtc.version(choice.architecture) or ()))
    mode = ", for one process at a time" if choice.exclusive else ""
    return f"{choice.name}, sm_{choice.architecture}, NVRTC {version}{mode}"


def _kernelspec() -> str:
    from jupyter_client.kernelspec import KernelSpecManager

    folder = KernelSpecManager().find_kernel_specs().get("acc")
    if folder is None:
        raise compilers.problem("Jupyter does not know the kernel `acc`. Run `acc install-kernel`.")
    return folder


def _cache() -> str:
    root = Cache().root
    free = shutil.disk_usage(root).free
    if free < 50 << 20:
        cure = "Free some space, or set `ACC_KERNEL_CACHE` to a folder on another disk."
        raise compilers.problem(f"`{root}` has only {free >> 20} MiB free. {cure}")
    return str(root)


def _limits() -> str:
    given, default = vars(limits.current()), vars(limits.Limits())
    changed = [f"{name} = {value:.15g}" for name, value in given.items() if value != default[name]]
    return ", ".join(changed) or "the defaults"


def _trial() -> str:
    report = Session().run(_TRIAL, Options(timeout=30))
    if report.stdout != "5050":
        raise BuildError(*report.errors) if report.errors else compilers.problem("A wrong result.")
    return f"a reduction is right on `{report.device.kind}`"
