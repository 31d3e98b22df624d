"""Tab, Shift-Tab and `%acc cure`, through a real kernel."""

import pytest
from acc_magics import directive_help
from notebook_kernel import FULL_HTML, started

from acc_kernel.directives.rules import ALLOWED

SUM = """
#pragma acc parallel loop copy(sum)
for (int i = 0; i < N; i++) sum += i;
"""


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    with started(tmp_path_factory.mktemp("editing")) as running:
        yield running


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("#pragma acc par", ["parallel"]),
        ("#pragma acc enter ", ["data"]),
        ("#pragma acc parallel lo", ["loop"]),
        ("#pragma acc loop co", ["collapse"]),
        ("#pragma acc enter data co", ["copyin"]),
        ("#pragma acc parallel loop copy(a[0:f(n)]) \\\n  red", ["reduction"]),
        ("!$acc kernels &\n  !$acc& asy", ["async"]),
        ("!$ACC END KER", ["KERNELS"]),
        ("int island;\n#pragma acc data copy(is", ["island"]),
        ("#pragma acc loop isinst", []),
        ("isinst", []),
    ],
)
def test_tab_offers_what_may_stand_there(kernel, typed, offered):
    found = kernel.complete(f"%%acc\n{typed}")
    assert [text.replace("(", " ").split()[-1] for text in found] == offered


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("#pragma acc ker|nels copy(a)", "kernels: Runs a block"),
        ("#pragma acc en|ter data", "enter data: Puts data"),
        ("#pragma acc data copyout(a[0:|n])", "copyout: allocated at the start"),
        ("!$acc exit data copyout|(a)", "copyout: copied back and released"),
        ("#pragma acc data pcopyin|", "copyin: to the device"),
    ],
)
def test_shift_tab_explains_a_directive_or_a_clause(kernel, typed, said):
    assert kernel.inspect(f"%%acc\n{typed}").startswith(said)


def test_shift_tab_gives_pythons_help_only_in_python(kernel):
    assert kernel.inspect("%%acc\nmax|(a, b);") == ""
    assert "biggest" in kernel.inspect("max|(a, b)")


def test_every_directive_and_clause_is_explained():
    for directive, clauses in ALLOWED.items():
        for clause in ("", *clauses):
            line = f"#pragma acc {directive} {clause}".strip()
            assert directive_help.explanation(line, len(line)).startswith(clause or directive)


def test_the_cure_of_a_sweep_is_that_of_the_run_on_screen(kernel):
    kernel.run(f"%%acc --device cpu --sweep N=100,1\nint sum = 0;\n#if N > 1{SUM}#endif")
    (payload,) = kernel.run("%acc cure").reply["payload"]
    assert "--sweep N=100,1" in payload["text"] and "reduction(+:sum)" in payload["text"]


def test_a_cure_in_a_named_cell_gives_that_cell(kernel):
    header = "%%acc --device cpu --name total.c"
    kernel.run(f"{header}\nint total(int N) {{\nint sum = 0;{SUM}return sum;\n}}")
    user = "%%acc --device cpu total.c\nint total(int);\nint main(void) { total(100); }"
    assert "Apply to the cell total.c" in kernel.run(user).shown(FULL_HTML)
    (payload,) = kernel.run("%acc cure").reply["payload"]
    assert payload["text"].startswith(header) and "reduction(+:sum)" in payload["text"]
