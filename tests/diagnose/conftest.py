import shlex

import pytest

from acc_kernel.execution.session import Session
from acc_kernel.options import parse


@pytest.fixture
def run():
    """Runs a text, or with None the files among the options, and gives the report."""

    def run(text, *options):
        words = shlex.split(" ".join(map(str, options)))
        return Session().run(text, parse(["--timeout", "120", *words]))

    return run
