"""`--share`: what a cell sees of Python's variables, and what comes back."""

import shlex

import numpy as np
import pytest

from acc_kernel.execution.listener import Listener
from acc_kernel.execution.session import Session
from acc_kernel.options import OptionError, parse
from acc_kernel.sharing.exchange import run_sharing
from acc_kernel.sharing.variables import TYPES


def cell(text, variables, options="--device cpu"):
    words = ["--share", ",".join(variables), *shlex.split(options)]
    return run_sharing(Session(), text, parse(words, cell=True), Listener(), variables)[-1]


def clean(report):
    assert (report.exit_code, report.errors, report.warnings) == (0, [], [])
    return report


GATHER = {
    "c": """
#pragma acc parallel loop collapse(2) reduction(+:total)
for (int i = 0; i < 3; i++)
  for (int j = 0; j < 4; j++) {
    a[i][j] = scale * b[pick[i]][j] + 10 * i + j;
    total += a[i][j];
  }
count++;
done = !done;
""",
    "fortran": """
implicit none
integer :: i, j
!$acc parallel loop collapse(2) reduction(+:total)
do j = 1, 4
  do i = 1, 3
    a(i, j) = scale * b(pick(i) + 1, j) + 10 * (i - 1) + (j - 1)
    total = total + a(i, j)
  end do
end do
count = count + 1
done = .not. done
""",
}


@pytest.mark.parametrize("language", ["c", "c++", "fortran"])
def test_views_keep_their_shapes_and_scalars_their_types(language, device):
    whole = np.full((6, 9), -1.0)
    b = np.arange(20, dtype=">f4").reshape(4, 5).T[::-1]
    b.flags.writeable = False
    pick = np.array([4, 0, 2], np.int32)
    variables = {"a": whole[::2, 1::2], "b": b, "pick": pick}
    variables |= {"scale": 2.0, "total": 0.0, "count": np.int16(6), "done": False}
    text = GATHER[language.rstrip("+")]
    clean(cell(text, variables, f"--lang {language} --device {device}"))
    expected = np.full((6, 9), -1.0)
    expected[::2, 1::2] = 2 * b[pick] + 10 * np.arange(3)[:, None] + np.arange(4)
    assert np.array_equal(whole, expected)
    scalars = [variables[name] for name in ("total", "count", "done")]
    assert scalars == [expected[::2, 1::2].sum(), 7, True]
    assert list(map(type, scalars)) == [float, np.int16, bool]


@pytest.mark.parametrize("language", ["c", "fortran"])
def test_every_numeric_type(language, device):
    names = [n for n, types in TYPES.items() if n != "bool" and types[language == "fortran"]]
    variables = {f"a_{name}": np.array([1, 2, 3], name) for name in names}
    if language == "c":
        body = "".join(f"{name}[i] += {name}[i] * 2;\n" for name in variables)
        text = f"#pragma acc parallel loop\nfor (int i = 0; i < 3; i++) {{\n{body}}}\n"
    else:
        body = "".join(f"{name} = {name} + {name} + {name}\n" for name in variables)
        text = f"!$acc kernels\n{body}!$acc end kernels\n"
    clean(cell(text, variables, f"--device {device}"))
    assert all(list(array) == [3, 6, 9] for array in variables.values())


@pytest.mark.parametrize(
    "text",
    [
        "#include <stdlib.h>\nint main(int argc, char **argv)\n{\n  a[1] = n;\n  exit(0);\n}\n",
        "module m\nend module\nPROGRAM p ! a note\n  use m\n  implicit none\n  call set\n  stop\n"
        "contains\n  subroutine set\n    a(2) = n\n  end subroutine\nEND PROGRAM p\n",
    ],
    ids=["c", "fortran"],
)
def test_a_whole_program_that_exits_early_and_new_values(text):
    for n in (5, 2**40):
        variables = {"a": np.zeros(2), "n": n}
        clean(cell(text, variables))
        assert list(variables["a"]) == [0, n]


@pytest.mark.parametrize(
    "text", ["\na[0] = 1;\n\na[1] = nope;\n", "\nimplicit none\n\na(1) = nope\n"]
)
def test_lines_count_as_in_the_cell(text):
    assert cell(text, {"a": np.zeros(2), "n": 1}).errors[0].pos.line == 4


@pytest.mark.parametrize("ending", ["return 3;", "abort();", "_Exit(0);", "fixed[0] = 9;"])
def test_a_failed_run_changes_nothing(ending):
    variables = {"a": np.zeros(3), "n": 1, "fixed": np.broadcast_to(1.0, 4)}
    report = cell(f"a[0] = n = 7;\n{ending}\n", variables)
    assert report.exit_code or report.errors
    assert not variables["a"].any() and variables["n"] == 1 and variables["fixed"][0] == 1


def test_each_run_of_a_sweep_starts_from_the_same_values():
    variables = {"n": 10}
    assert cell('n += K;\nprintf("%ld", n);', variables, "--sweep K=1,2").stdout == "12"
    assert variables == {"n": 12}


BASE = np.zeros(8)


@pytest.mark.parametrize(
    ("variables", "why"),
    [
        ({"a": [1.0]}, "`list`"),
        ({"a": np.zeros(2, np.float16)}, "float16"),
        ({"a": np.zeros(2, np.longdouble)}, "its type"),
        ({"a": np.array(["x"])}, "its type"),
        ({"a": np.zeros((2, 0))}, "no elements"),
        ({"a": np.ma.array([1, 2], mask=[0, 1])}, "mask"),
        ({"a": 2**63}, "64 bits"),
        ({"Δ": 1.0}, "ASCII"),
        ({"a": BASE[:5], "b": BASE[4:]}, "overlap"),
    ],
)
def test_what_cannot_be_shared_is_refused_by_name(variables, why):
    with pytest.raises(OptionError, match=f"`{next(iter(variables))}`.*{why}"):
        cell("return 0;", variables)


@pytest.mark.parametrize(
    ("variables", "why"), [({"a": np.zeros(2, np.uint8)}, "unsigned"), ({"a": 1, "A": 2}, "case")]
)
def test_what_fortran_cannot_have(variables, why):
    assert why in cell("print *, a", variables).errors[0].message


def test_a_keyword_of_c_is_refused_by_name():
    assert "`long` is a keyword" in cell("return 0;", {"long": 1.0}).errors[0].message


@pytest.mark.gpu
def test_the_host_sees_a_cupy_array_only_after_an_update():
    show = 'printf("%g ", a[1]);\n'
    variables = {"a": pytest.importorskip("cupy").arange(3.0)}
    report = cell(f"{show}#pragma acc update self(a)\n{show}", variables, "")
    assert report.stdout == "nan 1 "
    assert [(d.code, d.variable, d.pos.line) for d in report.warnings] == [("stale-host", "a", 1)]


@pytest.mark.gpu
@pytest.mark.parametrize("language", ["c", "fortran"])
def test_cupy_arrays_are_present_without_a_copy(language):
    cupy = pytest.importorskip("cupy")
    order = "F" if language == "fortran" else "C"
    block = cupy.arange(40.0)
    a, b = block[3:15].reshape(3, 4, order=order), block[20:].reshape(5, 4, order=order)
    pick = cupy.array([4, 0, 2], np.int32)
    expected = 2 * b.get()[pick.get()] + 10 * np.arange(3)[:, None] + np.arange(4)
    variables = {"a": a, "b": b, "pick": pick, "scale": 2.0, "total": 0.0, "count": 0, "done": True}
    assert clean(cell(GATHER[language], variables, "")).transfers == []
    assert np.array_equal(a.get(), expected) and variables["total"] == expected.sum()
    assert block[2] == 2 and block[15] == 15

    assert "order" in cell(GATHER[language], variables | {"b": b.T}, "").errors[0].message
    with pytest.raises(OptionError, match="CuPy"):
        cell(GATHER[language], variables, "--device cpu")
    managed = cupy.ndarray(3, np.int32, cupy.cuda.malloc_managed(12))
    assert "lend" in cell(GATHER[language], variables | {"pick": managed}, "").errors[0].message


@pytest.mark.parametrize(
    ("clause", "first", "codes"),
    [("copyin", 0, ["stale-host"]), ("copyout", 1, ["uninitialized-device"]), ("copyout", 0, [])],
)
def test_handing_an_array_back_is_a_read_by_the_host(clause, first, codes, device):
    text = f"#pragma acc parallel loop {clause}(a)\nfor (int i = {first}; i < 50; i++) a[i] = i;\n"
    report = cell(text, {"a": np.zeros(50)}, f"--device {device}")
    assert [warning.code for warning in report.warnings] == codes
    for warning in report.warnings:
        assert warning.cures[0].edits[0].lines == ("#pragma acc parallel loop copy(a)",)
