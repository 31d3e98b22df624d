"""Host procedures, and the data-flow warning that each must get. All are translated as one file."""

import dataclasses
import functools

import pytest
from analysed import facts_of, translated

from acc_kernel.diagnose.data.flow import check_data_flow

STEPS = {
    "write": "@parallel loop;for (int i = 0; i < n; i++) a[i] = i;",
    "queued": "@parallel loop async(1);for (int i = 0; i < n; i++) a[i] = i;",
    "inner": "@parallel loop;for (int j = 1; j < n - 1; j++) for (int i = 1; i < n - 1; i++) "
    "a[j * n + i] = 1;",
    "read": "@parallel loop reduction(+:s);for (int i = 0; i < n; i++) s += a[i];",
    "set": "for (int k = 0; k < n; k++) a[k] = k;",
    "sum": "for (int k = 0; k < n; k++) s += a[k];",
    "by_p": "@parallel loop;for (int i = 0; i < n; i++) p[i] = i;",
}
STEPS |= {
    name: f"@parallel loop async({first});for (int i = 0; i < n; i++) "
    f"for (int j = {first}; j < {first} + 2; j++) a[4 * i + j] = 1;"
    for first, name in enumerate(("left", "middle", "right"))
}
EXPECTED = {
    "@data copy(a[0:n]);{ write sum }": "stale-host",
    "@data copy(a[0:n]);{ write } sum": None,
    "@data copyin(a[0:n]);{ write } sum": "stale-host",
    "@data copyin(a[0:n]);{ write read } sum": None,
    "@data copy(a[0:n]);{ write @update self(a[0:n]); sum }": None,
    "@data copy(a[0:n]);{ write @update self(a[0:n/2]); sum }": "stale-host",
    "@data copy(a[0:n]);{ write @update self(a[0:4]); s = a[2]; }": None,
    "@data copy(a[0:n]);{ write if (n > s) { @update self(a[0:n]); } sum }": None,
    "@data copy(a[0:n]);{ write other(a); sum }": None,
    "@data copy(a[0:n]);{ write set sum }": None,
    "@data copy(a[0:n]) if(s > 0);{ write sum }": None,
    "@data copy(a[0:n*n]);{ inner s = a[5 * n + n / 2]; }": "stale-host",
    "@data copy(a[0:n*n]);{ inner s = a[5 * n] + a[3] + a[3 * n - 1]; }": None,
    "@data copy(a[0:n]);{ set read }": "stale-device",
    "@data copy(a[0:n]);{ set @update device(a[0:n]); read }": None,
    "@data copy(a[0:n]);{ set write read }": None,
    "@data copy(a[0:n]);for (int t = 0; t < 9; t++) { read set }": "stale-device",
    "@data create(a[0:n]);{ read }": "uninitialized-device",
    "@data create(a[0:n]);{ write read }": None,
    "@data create(zero: a[0:n]);{ read }": None,
    "@data copy(a[0:n]);{ queued read }": "async-hazard",
    "@data copy(a[0:n]);{ queued @wait(1); read }": None,
    "@data copy(a[0:n]);{ queued @wait(2); read }": "async-hazard",
    "@data copy(a[0:n]);{ queued @update self(a[0:n]) async(1); sum @wait; }": "async-hazard",
    "@data copy(a[0:4*n]);{ left right @wait; }": None,
    "@data copy(a[0:4*n]);{ left middle @wait; }": "async-hazard",
    "@data copy(a[0:4*n]);{ left @update self(a[2:2]); @wait; }": None,
    "@data copy(a[0:4*n]);{ left @update self(a[0:n]); @wait; }": "async-hazard",
    "@data copy(p[0:n]);{ by_p @update self(q[0:n]); s = p[5]; }": None,
    "@data copy(p[0:n], q[0:n]);{ by_p @update self(q[0:n]); s = p[5]; }": "stale-host",
    "@parallel num_gangs(1);{ s = 1; } a[0] = s;": "stale-host",
}


@functools.cache
def program():
    text = "void other(double *);\n"
    for number, body in enumerate(EXPECTED):
        code = " ".join(STEPS.get(word, word) for word in body.split())
        first, *directives = code.split("@")
        code = first + "".join("\n#pragma acc " + d.replace(";", "\n", 1) for d in directives)
        text += f"void f{number}(int n, double *restrict a, double s, double *p, double *q)"
        text += f" {{ {code}\n}}\n"
    return translated(text)


@pytest.mark.parametrize("body", EXPECTED)
def test_warning(body):
    unit = program()
    number = list(EXPECTED).index(body)
    sites = [site for site in unit.sites if site.procedure == f"f{number}"]
    alone = dataclasses.replace(unit, sites=sites, outlines=[unit.outlines[number]])
    found = check_data_flow([alone], facts_of(alone))
    assert [warning.code for warning in found] == list(filter(None, [EXPECTED[body]]))
    assert all(warning.cures for warning in found)
