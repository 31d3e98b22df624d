"""Source text to facts, with no host compilation."""

import tempfile
from pathlib import Path

from acc_kernel import ir
from acc_kernel.analysis.effects import EffectTable
from acc_kernel.analysis.origins import find_origins
from acc_kernel.analysis.region import analyse_region
from acc_kernel.frontend.request import Request
from acc_kernel.ir.directives import DATA_CLAUSES
from acc_kernel.ir.show import show
from acc_kernel.toolchain import compilers, package
from acc_kernel.toolchain.cache import Cache

INCLUDE = Path(package.__file__).parent.parent / "runtime" / "include"


def translated(text, language="c", name=None):
    name = name or {"c": "t.c", "c++": "t.cpp", "fortran": "t.f90"}[language]
    front_end = __import__(
        f"acc_kernel.frontend.{language.replace('++', 'pp')}", fromlist=["translate"]
    )
    with tempfile.TemporaryDirectory() as folder:
        request = Request(
            name=name,
            text=text,
            directory=Path(folder),
            compiler=compilers.find(language).command,
            flags=(f"-I{INCLUDE}", "-D_OPENACC=202211"),
            symbol_prefix="acc_t_",
            module_directory=Path(folder),
            cache_directory=Cache().front_end_folder(package.translator_identity()),
        )
        unit = front_end.translate(request)
    unit.sources[name] = text
    return unit


def facts_of(unit, strict=False):
    effects, found = EffectTable(unit.routines), {}
    for site in (site for site in unit.sites if site.body is not None):
        operands = [o for d in (site.directive, *site.enclosing) for o in d.operands(*DATA_CLAUSES)]
        shared = {o.var for o in operands if o.var and isinstance(o.var.type, ir.Scalar)}
        origins = find_origins(site, [unit], effects)
        found[site] = analyse_region(site, effects, shared, unit.language, strict, origins)
    return found


def regions(unit, strict=False):
    """Each compute construct with its facts, by the name of its procedure."""
    return {site.procedure: (site, facts) for site, facts in facts_of(unit, strict).items()}


def value_of(expr, **values):
    def fold(node):
        if isinstance(node, ir.Ref):
            return ir.Const(values[node.var.name], type=node.type)
        if isinstance(node, ir.Intrinsic):
            pick = {"min": min, "max": max}[node.name]
            return ir.Const(pick(map(ir.constant_of, node.args)), type=node.type)
        return node

    value = ir.constant_of(ir.rewrite(expr, fold))
    assert value is not None, show(expr, "c")
    return value
