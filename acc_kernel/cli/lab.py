"""`acc lab`: JupyterLab on a copy of the tutorials."""

from __future__ import annotations

import argparse
import importlib.util
import os
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from ..course import WELCOME, lessons, welcome

_DEFAULT_FOLDER = Path("acc-tutorials")


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        "acc lab",
        description="Opens JupyterLab on a copy of the tutorials, and never overwrites your work.",
        epilog="Other options go to JupyterLab, written as --port=8889.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", nargs="?", type=Path, help=f"by default {_DEFAULT_FOLDER}")
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.add_argument(
        "--reset",
        metavar="LESSON",
        help="only make a fresh copy of this lesson, such as 3 or fortran/3, and keep the old one",
    )
    given, others = parser.parse_known_args(words)
    # JupyterLab's own terminal starts inside the folder.
    folder = given.folder or welcome.folder_around(Path.cwd()) or _DEFAULT_FOLDER
    try:
        if given.reset is not None:
            print(lessons.reset(folder, given.reset))
            return 0
        lessons.copy_missing(folder)
        welcome.write(folder)
    except OSError as error:
        print(f"acc lab: The tutorials cannot be copied: {error}", file=sys.stderr)
        return 1
    print(f"The tutorials are in {folder.absolute()}", flush=True)
    if given.copy_only:
        return 0
    if importlib.util.find_spec("jupyterlab") is None:
        cure = 'In the project\'s folder, run `pip install ".[lab]"`.'
        print(f"acc lab: JupyterLab is not installed. {cure}", file=sys.stderr)
        return 1
    os.chdir(folder)
    # So that `acc` is found in JupyterLab's terminal, though its environment was never activated.
    os.environ["PATH"] = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    options = ["--allow-root"] if os.geteuid() == 0 else []
    if not any("default_url" in word for word in others):
        options.append(f"--LabApp.default_url=/lab/tree/{WELCOME}")
    os.execv(sys.executable, [sys.executable, "-m", "jupyterlab", *options, *others])
