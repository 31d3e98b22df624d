# ruff: noqa: E501
import pytest

from acc_kernel.diagnostics import BuildError, Pos
from acc_kernel.directives.grammar import parse
from acc_kernel.directives.sentinels import near_miss
from acc_kernel.directives.spelling import spelled

START = Pos("a", 3, 1)


def read(text, language="c", notes=None, **options):
    return parse(text, START, language, [] if notes is None else notes, **options)


def shape(clause):
    arguments = [f"{a.key}:{a.text}" if a.key else a.text for a in clause.arguments]
    return " ".join([clause.name, *clause.words, *arguments, *(o.text for o in clause.operands)])


# fmt: off
@pytest.mark.parametrize("language, text, name, clauses", [
    ("c", "parallel loop gang, vector", "parallel", ["gang", "vector"]),
    ("c", "parallel num_gangs(2, n/2, f(a, b))", "parallel", ["num_gangs 2 n/2 f(a, b)"]),
    ("c", "loop gang(dim:2, static:*) vector(32)", "loop", ["gang dim:2 static:*", "vector length:32"]),
    ("c", "loop collapse(force:2) tile(*, 8)", "loop", ["collapse force 2", "tile * 8"]),
    ("c", "loop reduction(-:a) reduction(&&:b, c)", "loop", ["reduction + a", "reduction && b c"]),
    ("c", "data copyin(readonly: a[:n]) create(zero:b)", "data", ["copyin readonly a[:n]", "create zero b"]),
    ("c", "wait(devnum: 0 : queues: 1, 2) async", "wait", ["wait devnum:0 1 2", "async"]),
    ("c", "wait(n > 1 ? 1 : 2)", "wait", ["wait n > 1 ? 1 : 2"]),
    ("c", "update self(a) if_present", "update", ["host a", "if_present"]),
    ("c", "parallel self(n < 9)", "parallel", ["self n < 9"]),
    ("c", "loop vector device_type(radeon) gang dtype(nvidia) seq", "loop", ["seq"]),
    ("c", "kernels async(1) device_type(*) async(2)", "kernels", ["async 2"]),
    ("c", "set device_type(NVIDIA) device_num(0)", "set", ["device_type nvidia", "device_num 0"]),
    ("c", 'routine(f) seq bind("g")', "routine", ["seq", "bind g string"]),
    ("c", "exit\xa0data\tdelete(a) finalize", "exit data", ["delete a", "finalize"]),
    ("c++", "data copy(ns::a[0:std::min(n, 4)])", "data", ["copy ns::a[0:std::min(n, 4)]"]),
    ("fortran", "PARALLEL LOOP REDUCTION(.NEQV.:Odd)", "parallel", ["reduction != Odd"]),
    ("fortran", "enterdata create(/blk/)", "enter data", ["create /blk/"]),
    ("fortran", "endparallel loop", "end parallel", []),
])
def test_clauses(language, text, name, clauses):
    directive = read(text, language)
    assert (directive.name, [shape(c) for c in directive.clauses]) == (name, clauses)


@pytest.mark.parametrize("language, text, root, base, sections", [
    ("c", "a[2:n][:m]", "a", "a", [("2", "n"), (None, "m")]),
    ("c", "s->rows[i].x[0:n]", "s", "s->rows[i].x", [("0", "n")]),
    ("c", "(*p).x[c ? 1 : 2:n]", "p", "(*p).x", [("c ? 1 : 2", "n")]),
    ("c", "*p", "p", "p", [("0", "1")]),
    ("fortran", "Grid%cells(i)%u(:, 2:)", "grid", "Grid%cells(i)%u", [(None, None), ("2", None)]),
])
def test_operands(language, text, root, base, sections):
    [operand] = read(f"data copy({text})", language).operands("copy")
    assert (operand.root, operand.base) == (root, base)
    assert [(s.lower, s.end) for s in operand.sections] == sections


@pytest.mark.parametrize("text, column, says", [
    ("paralel loop", 1, "Did you mean `parallel loop`?"),
    ("parallel loop colapse(2)", 15, "Did you mean `collapse`?"),
    ("parallel gang", 10, "Did you mean `parallel loop`?"),
    ("enter data copy(a)", 12, "Use `copyin` here"),
    ("data copy(a[0:n)", 16, "closes nothing"),
    ("data copy(a[0:n]", 10, "never closed"),
    ("data copy(a[0:n] b[0:n])", 18, "Commas separate"),
    ("data copy(a[0:n, 0:m])", 13, "its own brackets"),
    ("data copy(a,)", 13, "missing"),
    ("loop reduction(sum)", 16, "reduction(+:sum)"),
    ("loop reduction(mx:a)", 16, "Did you mean `max`?"),
    ("loop seq gang", 10, "contradicts"),
    ("parallel if(a) if(b)", 16, "only once"),
    ("parallel loop;", 14, "does not end with `;`"),
    ("parallel {", 10, "line of its own"),
    ("update async", 1, "needs at least one"),
    ("end parallel", 1, "Only Fortran"),
    ("data copy(a[0:n–1])", 16, "U+2013, en dash"),
    ("routine seq bind(“f”)", 18, "left double quotation mark"),
])
def test_errors_say_where_and_what(text, column, says):
    with pytest.raises(BuildError) as caught:
        read(text)
    [error] = caught.value.diagnostics
    assert (error.code, error.pos) == ("syntax", START._replace(column=column))
    assert says in error.message


@pytest.mark.parametrize("language, old, new", [
    ("c", "region pcopy(pcopy)", "kernels copy(pcopy)"),
    ("c", "data region present_or_copyin(a) local(t)", "data copyin(a) create(t)"),
    ("c", "for parallel vector(64) unroll(2)", "loop gang vector(64)"),
    ("fortran", "region do", "kernels loop"),
    ("fortran", "end data region", "end data"),
])
def test_legacy_spellings_get_todays(language, old, new):
    notes = []
    directive, modern = read(old, language, notes), read(new, language)
    assert directive.name == modern.name
    assert [shape(c) for c in directive.clauses] == [shape(c) for c in modern.clauses]
    [note] = notes
    assert note.code == "legacy-directive"
    assert note.cures[0].edits[0].lines[0].endswith(f"acc {new}")


@pytest.mark.parametrize("language, line, cure", [
    ("c", "  #pragma ac parallel loop", "  #pragma acc parallel loop"),
    ("c", "#pragma openacc kernels", "#pragma acc kernels"),
    ("c", "#pragma ACC kernels", "#pragma acc kernels"),
    ("c", "#pragma parallel loop", "#pragma acc parallel loop"),
    ("c", "#pragma accparallel loop", "#pragma acc parallel loop"),
    ("c", "#pragma ACC PARALLEL LOOP", "#pragma acc parallel loop"),
    ("c", "#pragma ac paralel loop", "#pragma acc paralel loop"),
    ("c", "#pragma acc_kernels", "#pragma acc kernels"),
    ("c", "#pragma omp acc kernels", "#pragma acc kernels"),
    ("c", "#pragma pack(1)", None),
    ("fortran", "! $acc kernels", "!$acc kernels"),
    ("fortran", "!$ acc kernels", "!$acc kernels"),
    ("fortran", "#pragma acc kernels", "!$acc kernels"),
    ("c", "#pragma omp parallel for", None),
    ("c", "#pragma GCC ivdep", None),
    ("c", "#pragma region helpers", None),
    ("c", "#pragma once", None),
    ("fortran", "!!$acc kernels", None),
    ("fortran", "!$ACC kernels", None),
    ("fortran", "! $acc is the sentinel", None),
])
def test_near_misses(language, line, cure):
    warning = near_miss(line, START, language)
    assert (warning and warning.cures[0].edits[0].lines[0]) == cure


@pytest.mark.parametrize("language, openmp, openacc", [
    ("c", "target data map(to: a[0:n]) map(b) map(alloc: t)", "data copyin(a[0:n]) copy(b) create(t)"),
    ("c", "target data use_device_ptr(p)", "host_data use_device(p) if_present"),
    ("c", "target enter data map(always, to: a) nowait", "enter data copyin(always: a) async"),
    ("c", "target exit data map(delete: a)", "exit data delete(a) finalize"),
    ("c", "target update from(a[1:2]) if(n)", "update host(a[1:2]) if(n) if_present"),
    ("c", "target teams num_teams(4) if(parallel: n) depend(in: a)", "parallel num_gangs(4) wait"),
    ("c", "taskwait", "wait"),
    ("fortran", "target teams distribute parallel do simd reduction(iand:k) schedule(static)",
     "parallel loop reduction(iand:k)"),
])
def test_openmp_equivalents(language, openmp, openacc):
    assert spelled(read(openmp, language, openmp=True), language == "fortran") == openacc


@pytest.mark.parametrize("text, on_device, says", [
    ("sections", True, "`sections` is not supported in a `target` region"),
    ("parallel for linear(i)", True, "`linear` clause is not supported"),
    ("target device(ancestor:1)", False, "`device(ancestor:1)` is not supported"),
    ("target map(tofom: a)", False, "Did you mean `tofrom`?"),
    ("target enter data map(from: a)", False, "not a map type of `target enter data`"),
    ("target teams parallel for", False, "The order is"),
])
def test_openmp_refusals(text, on_device, says):
    with pytest.raises(BuildError) as caught:
        read(text, openmp=True, on_device=on_device)
    assert says in caught.value.diagnostics[0].message
# fmt: on


@pytest.mark.parametrize("text", ["parallel for ordered", "atomic", "critical", "declare simd"])
def test_host_openmp_is_left_to_the_host_compiler(text):
    assert read(text, openmp=True) is None
