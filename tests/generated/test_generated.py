"""A quick run of the generated programs. ACC_TEST_SEEDS asks for more batches."""

import os
from dataclasses import replace

import pytest

from .check import Checker, Failure, outputs_of, predicted, source_of
from .interpreter import fault_of
from .model import (
    LANGUAGES,
    Array,
    Assign,
    Clause,
    Data,
    Element,
    Loop,
    Name,
    Print,
    Program,
    Region,
    every,
    walk,
)
from .programs import generate
from .shrink import shrink
from .worker import Complaint, Worker

BATCHES = range(int(os.environ.get("ACC_TEST_SEEDS", 1)))
PROGRAMS = 20  # in a batch


@pytest.fixture(scope="module")
def worker():
    with Worker() as worker:
        yield worker


def batch_of(number, language):
    return [generate(seed, language) for seed in range(number * PROGRAMS, (number + 1) * PROGRAMS)]


@pytest.mark.parametrize("batch", BATCHES)
@pytest.mark.parametrize("language", LANGUAGES)
def test_a_device_agrees_with_serial_and_has_no_complaint(worker, language, batch, device):
    checker = Checker(worker, device, "-Og")
    if failures := checker.failures(batch_of(batch, language)):
        small = shrink(failures[0], checker)
        lines = [
            *map(str, failures),
            "The first, shrunk:",
            str(small),
            source_of(small.programs)[0],
        ]
        pytest.fail("\n".join(lines), pytrace=False)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_interpreter_judges_the_program_that_is_printed(worker, language):
    programs = batch_of(0, language)
    serial = Checker(worker, "serial").run(language, source_of(programs)[0], "serial", "-O0")
    assert outputs_of(serial) == [predicted(program) for program in programs]


def sweep(distance, *clauses, construct="parallel"):
    """`a[i] += a[i + distance]`, in a region with these clauses."""
    store = Assign(Element("a", (Name("i"),)), Element("a", (Name("i") + distance,)), "+")
    return Region(construct, (Loop("i", 0, Name("n") - 1, 1, (store,), ()),), clauses)


COPY, COPYIN, CREATE = (Clause(name, ("a",)) for name in ("copy", "copyin", "create"))


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        (sweep(0), None),
        (sweep(1), "race"),
        (sweep(1, construct="kernels"), None),
        (sweep(0, COPYIN), "stale-host"),
        (sweep(0, CREATE), "stale-device"),
        (sweep(0, Clause("present", ("a",))), "not-present"),
        (Data((COPY,), (sweep(0, Clause("async", (1,))),)), "async-hazard"),
        (replace(sweep(0), body=sweep(0).body + sweep(0).body), "race"),
    ],
)
def test_the_interpreter_names_a_mistake(statement, fault):
    program = Program(0, "c", (("n", 8),), (Array("a", "int"),), (), (statement, Print("a")))
    assert fault_of(program) == fault


def test_shrinking_keeps_the_failure_and_validity():
    def has_atomic(program):
        return any(each.atomic for each in every(Assign, program))

    class FailsOnAtomics:
        def compare(self, programs, expected):
            return [Failure(programs, Complaint("race", ""))] if has_atomic(programs[0]) else []

    program = next(filter(has_atomic, map(generate, range(1000))))
    (small,) = shrink(Failure((program,), Complaint("race", "")), FailsOnAtomics()).programs
    assert fault_of(small) is None
    assert [each.atomic for each in every(Assign, small)] == [True]
    assert len(walk(small)) < len(walk(program))
