"""`acc lab`: JupyterLab on a copy of the tutorials."""

from __future__ import annotations

import argparse
import importlib.util
import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from ..toolchain.package import ROOT


def copy_tutorials(folder: Path) -> None:
    """Adds what is missing. A notebook that is there may hold a learner's work, and stays."""

    def copy_if_new(source: str, target: str) -> None:
        if not os.path.lexists(target):
            shutil.copyfile(source, target)

    installed, checkout = ROOT / "tutorials", ROOT.parent / "tutorials"
    shutil.copytree(
        installed if installed.is_dir() else checkout,
        folder,
        ignore=shutil.ignore_patterns(".*", "__pycache__", "source"),
        copy_function=copy_if_new,
        dirs_exist_ok=True,
    )


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "acc lab",
        description="Opens JupyterLab on a copy of the tutorials, and never overwrites your work.",
        epilog="Other options go to JupyterLab, written as --port=8889.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", nargs="?", type=Path, default=Path("acc-tutorials"))
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    given, others = parser.parse_known_args(words)
    try:
        copy_tutorials(given.folder)
    except OSError as error:
        print(f"acc lab: The tutorials cannot be copied: {error}", file=sys.stderr)
        return 1
    print(f"The tutorials are in {given.folder.absolute()}", flush=True)
    if given.copy_only:
        return 0
    if importlib.util.find_spec("jupyterlab") is None:
        cure = 'In the project\'s folder, run `pip install ".[lab]"`.'
        print(f"acc lab: JupyterLab is not installed. {cure}", file=sys.stderr)
        return 1
    os.chdir(given.folder)
    as_root = ["--allow-root"] * (os.geteuid() == 0)
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *as_root, *others])
