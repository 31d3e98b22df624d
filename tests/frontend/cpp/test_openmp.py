"""OpenMP target: its equivalents in OpenACC, its own defaults, and what is refused."""

import pytest

import acc_kernel
from acc_kernel.diagnostics import BuildError

LOOP = "for (int i = 0; i < 8; i++) a[i] = i;"


def in_c(statements):
    head = "#include <stdio.h>\n#include <omp.h>\nint main(void) { int a[8] = {0}, s = 0;"
    return f"{head}\n{statements}\n}}\n"


def in_fortran(statements):
    return f"program p\nimplicit none\ninteger :: a(8), s, i\n{statements}\nend\n"


def equivalents(unit):
    notes = (d.message for d in unit.diagnostics if d.code == "openacc-equivalent")
    return [message.split("acc ", 1)[1].rstrip("`") for message in notes]


@pytest.mark.parametrize("language", ["c", "c++"])
def test_each_directive_has_its_equivalent(front_end, language):
    text = in_c(f"""#pragma omp target enter data map(to: a[0:8])
#pragma omp target teams distribute parallel for reduction(+: s) num_teams(2) nowait
{LOOP}
#pragma omp taskwait
#pragma omp target update from(a)
#pragma omp target exit data map(delete: a)""")
    assert equivalents(front_end(text, language)) == [
        "enter data copyin(a[0:8])",
        "parallel loop reduction(+:s) num_gangs(2) async gang vector",
        "wait",
        "update host(a) if_present",
        "exit data delete(a) finalize",
    ]


def test_fortran_has_its_equivalents(front_end):
    text = in_fortran("""!$omp target teams distribute map(from: a)
do i = 1, 8
  a(i) = i
end do""")
    assert equivalents(front_end(text, "fortran")) == ["parallel loop copyout(a) gang"]


REFUSED = {
    "`ordered` clause": f"#pragma omp target parallel for ordered // here\n{LOOP}",
    "between teams": "#pragma omp target teams\n{\n#pragma omp critical // here\ns++;\n}",
    "`barrier`": "#pragma omp target\n{\n#pragma omp barrier // here\n}",
    "`device(ancestor: 1)`": "#pragma omp target device(ancestor: 1) // here\ns++;",
    "`declare reduction`": f"#pragma omp target parallel for reduction(mine: s) // here\n{LOOP}",
    "The order is": f"#pragma omp target parallel for teams // here\n{LOOP}",
    "not a map type": "#pragma omp target enter data map(from: a) // here",
    "`lastprivate(a)`": f"#pragma omp target parallel for lastprivate(a) // here\n{LOOP}",
    "directly in `parallel`": "#pragma omp target\n{\n#pragma omp single // here\ns++;\n}",
    "cannot keep its `own`": """#pragma omp target parallel
{ int own[s + 1]; // here
own[0] = 1;
#pragma omp for
for (int i = 0; i < 8; i++) a[i] = own[0];
}""",
    "whose test changes nothing": f"""#pragma omp target parallel
{{ while (s--) // here
#pragma omp for
{LOOP} }}""",
    "`--managed`": "#pragma omp requires unified_shared_memory\n#pragma omp target // here\ns++;",
}


@pytest.mark.parametrize("language", ["c", "c++"])
@pytest.mark.parametrize("words", REFUSED)
def test_is_refused(front_end, words, language):
    text = in_c(REFUSED[words])
    with pytest.raises(BuildError) as refusal:
        front_end(text, language)
    first = refusal.value.diagnostics[0]
    assert words in first.message
    assert first.pos.line == text[: text.index("// here")].count("\n") + 1


def warnings(report):
    return [(d.code, d.variable) for d in report.diagnostics if d.severity == "warning"]


def test_a_scalar_stays_on_the_device_unless_it_is_mapped(device):
    text = in_c("""#pragma omp target
#pragma omp teams distribute parallel for reduction(+: s)
for (int i = 0; i < 8; i++) s += i;
printf("%d\\n", s);""")
    report = acc_kernel.run(text, device=device)
    assert (report.stdout, set(warnings(report))) == ("0\n", {("stale-host", "s")})


def test_threads_share_a_scalar_and_race_on_it(device):
    text = in_c("""#pragma omp target teams distribute parallel for map(s)
for (int i = 0; i < 8; i++) s += i;""")
    assert warnings(acc_kernel.run(text, device=device)) == [("race", "s")]
