"""The examples of docs/command-line.md do what the page shows."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest

from acc_kernel.execution import limits
from acc_kernel.options import describe

PAGE = (Path(__file__).parents[2] / "docs/command-line.md").read_text()


def blocks(language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", PAGE)


@pytest.fixture(autouse=True)
def sum_c(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sum.c").write_text(*blocks("c"))


@pytest.mark.parametrize("session", blocks("console"), ids=["run", "dump", "cc", "profile"])
def test_commands_print_what_is_shown(session, acc):
    for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", session):
        program, *words = shlex.split(command)
        if program == "acc":
            done = acc(*words)
        else:
            done = subprocess.run([program, *words], capture_output=True, text=True)
        assert (done.returncode, done.stdout) == (0, shown), done.stderr


def test_python_example():
    names = {}
    exec(*blocks("python"), names)
    assert names["reports"][1].stdout == "3\n"


def test_limits_example(monkeypatch):
    Path("limits.toml").write_text(*blocks("toml"))
    monkeypatch.setattr(limits, "files", lambda: [Path("limits.toml")])
    monkeypatch.delenv("ACC_KERNEL_LOOK_SECONDS")
    assert limits.current() == limits.Limits(run_seconds=120, device_memory=4 << 30)


def test_every_option_and_limit_is_on_the_page():
    names = [*re.findall(r"--[a-z-]+", describe()), *vars(limits.Limits())]
    assert [name for name in names if f"`{name}" not in PAGE] == []
