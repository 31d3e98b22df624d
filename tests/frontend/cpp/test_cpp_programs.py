"""C++ in several files, as people paste and save it, with mistakes in it, and in the manual."""

import json
import re
from pathlib import Path

import pytest

import acc_kernel
from acc_kernel import ir

HEADER = """#pragma once
template <class F> void for_all(int n, F f) {
#pragma acc parallel loop
  for (int i = 0; i < n; i++) f(i);
}
class Row {
  int n;
  double *cells;
 public:
  explicit Row(int n);
  void fetch();
  void fill(double x) { for_all(n, [=](int i) { cells[i] = x * i; }); }
  void negate() { for_all(n, [=](int i) { cells[i] = -cells[i]; }); }
#pragma acc routine seq
  double &at(int i);
};
"""
LIBRARY = """#include "row.h"
Row::Row(int n) : n(n), cells(new double[n]) {
#pragma acc enter data copyin(this) create(cells[0:n])
  fill(1);
}
void Row::fetch() {
  negate();
#pragma acc update self(cells[0:n])
}
double &Row::at(int i) { return cells[i % n]; }
"""
MAIN = """#include <cstdio>
#include "row.h"
int main() {
  Row row(5);
  row.fill(2);
  row.negate();
#pragma acc parallel loop present(row)
  for (int i = 0; i < 5; i++) row.at(i) += 1;
  row.fetch();
  printf("%g\\n", row.at(4));
}
"""


def test_a_class_in_several_files(acc, tmp_path, device):
    for name, text in {"row.h": HEADER, "row.cpp": LIBRARY, "main.cpp": MAIN}.items():
        (tmp_path / name).write_text(text)
    done = acc("run", "--device", device, "main.cpp", "row.cpp", cwd=tmp_path)
    assert (done.stdout, "warning" in done.stderr) == ("7\n", False), done.stderr


def test_a_vector_that_another_file_uses_stops_the_program(acc, tmp_path, device):
    shared = "#include <vector>\nstruct S { std::vector<int> v{1}; };\n#pragma acc routine seq\n"
    (tmp_path / "a.cpp").write_text(f"{shared}int first(S &s) {{ return s.v[0]; }}")
    main = (
        "int first(S &);\nint main() { S s; int x;\n#pragma acc serial copyout(x)\nx = first(s); }"
    )
    (tmp_path / "b.cpp").write_text(shared + main)
    done = acc("run", "--device", device, "a.cpp", "b.cpp", cwd=tmp_path)
    assert done.returncode and "--managed" in done.stderr + done.stdout


def test_nested_vectors_in_managed_memory(device):
    text = """#include <cstdio>
#include <vector>
int main() {
  std::vector<std::vector<int>> a(4, std::vector<int>(3, 1));
#pragma acc parallel loop
  for (int i = 0; i < 4; i++)
    for (std::size_t j = 0; j < a[i].size(); j++) a[i][j] += i * j;
  printf("%d\\n", a[3][2]);
}
"""
    assert acc_kernel.run(text, device=device, managed=True).stdout == "7\n"


def test_mistakes_with_members_are_found(device):
    text = """#include <cstdio>
#include <vector>
struct Series {
  std::vector<double> terms = std::vector<double>(64, 1);
  void accumulate() {
#pragma acc parallel loop copyin(terms)
    for (std::size_t i = 1; i < terms.size(); i++) terms[i] += terms[i - 1];
    printf("%g\\n", terms[63]);
  }
};
int main() { Series().accumulate(); }
"""
    report = acc_kernel.run(text, device=device)
    found = {
        (d.code, d.variable, d.pos.line) for d in report.diagnostics if d.severity == "warning"
    }
    assert found == {("race", "terms", 7), ("stale-host", "terms", 8)}
    assert report.stdout == "1\n"


@pytest.mark.parametrize("guard", ["#pragma once\n%s", "#ifndef SIZE\n%s#endif\n"])
def test_headers_are_read_again_when_they_change(front_end, tmp_path, guard):
    text = """// The headers come first.
#include <climits>
#include <size.h>
int before;
#include <size.h>
void f(int *a) {
#pragma acc update self(a[CHAR_BIT:SIZE + ones])
}
"""
    for size in (3, 3, 40):
        header = f"#define SIZE {size}\nconst int ones = 1;\n"
        if not (file := tmp_path / "size.h").exists() or size != 3:
            file.write_text(guard % header)
        (site,) = front_end(text, "c++", f"-I{tmp_path}").sites
        (section,) = site.directive.clauses[0].operands[0].sections
        assert (section.lower_expr.value, ir.constant_of(section.count_expr)) == (8, size + 1)
        assert site.directive.pos.line == 7


CLEAN = """#include <cstdio>
#define N 100
template <class F> double total(F term) { // the values
  double a[N], sum = 0;
#pragma acc parallel loop copyout(a[0:N]) \\
    reduction(+:sum)
  for (int i = 0; i < N; i++) sum += a[i] = term(i);
  return sum;
}
int main() {
  int step = sizeof R"(ok)" + 1'000;
  printf("%.1f,%.1f\\n", total([=](int i) { return i + step; }), total([](int) { return 1; }));
}
"""
CONTINUED = "#pragma acc parallel loop copyout(a[0:N]) \\\n    reduction(+:sum)"

# Forms that do not interfere share a file, since each run costs a build.
SAVED = {
    "windows": b"\xef\xbb\xbf" + CLEAN.replace("\\\n", "\\ \t\n").replace("\n", "\r\n").encode(),
    "web page": CLEAN.replace(" ", "\xa0").rstrip().encode(),
    "latin-1": CLEAN.replace("values", "Größen").replace("(ok)", "(éà)").encode("latin-1"),
    "other scripts": CLEAN.replace("values", "値 ’s")
    .replace("(ok)", "(é)")
    .replace("sum", "Σ")
    .replace("step", "δ")
    .replace("#pragma acc ", " #\tpragma  acc\t/* all, (really */ ")
    .encode(),
    "operator": CLEAN.replace(
        CONTINUED, '_Pragma("acc parallel loop copyout(a[0:N]) reduction(+:sum)")\n'
    )
    .replace("(ok)", '("{)')
    .encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_pasted_text_gives_the_clean_result(acc, tmp_path, form):
    file = tmp_path / "my course (é)" / "lab 1.cpp"
    file.parent.mkdir()
    file.write_bytes(SAVED[form])
    done = acc("run", "--device", "cpu", "--json", "report.json", file, cwd=tmp_path)
    assert (done.stdout, done.returncode) == ("105250.0,100.0\n", 0), done.stderr
    moved = json.loads((tmp_path / "report.json").read_text())["transfers"]
    assert {(each["line"], each["variable"]) for each in moved} == {(5, "a")}
    assert sum(each["bytes"] for each in moved) == 1600


MANUAL = (Path(__file__).parents[3] / "docs" / "cpp-and-openmp.md").read_text()
EXAMPLES = re.findall(r"```(?:c|cpp|fortran)\n(.*?)```\n\n```text\n(.*?)```", MANUAL, re.DOTALL)


def test_examples_in_the_manual():
    assert len(EXAMPLES) == MANUAL.count("```") // 4 > 0
    for source, printed in EXAMPLES:
        report = acc_kernel.run(source, device="cpu")
        assert [d for d in report.diagnostics if d.severity in ("warning", "error")] == []
        assert report.stdout == printed
