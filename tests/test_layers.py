"""Imports point one way, the core needs no sampler, and private interfaces stay in few modules."""

import ast
import graphlib
import re
import subprocess
import sys

from book.layout import ROOT

PACKAGE = ROOT / "helpers" / "manymodels"
LAYERS = [
    ["core"],
    ["tables"],
    ["datasets", "sampling"],
    ["linear", "meta", "networks", "detection"],
    ["plots", "simulations"],
    ["report", "classroom"],
    ["cli"],
]
RANK = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}
TREES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text("utf-8")
    )
    for path in PACKAGE.glob("*/**/*.py")
}


def imports(module):
    """Full names of all that a module imports, even inside functions or for type checking."""
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def own_imports(module):
    names = [x.removeprefix("manymodels.") for x in imports(module) if x.startswith("manymodels.")]
    return {name if name in TREES else name.rpartition(".")[0] for name in names}


def folder(module):
    return module.partition(".")[0]


def test_every_module_is_in_a_layer():
    assert set(map(folder, TREES)) == set(RANK)
    assert [path.name for path in PACKAGE.glob("*.py")] == ["__init__.py"]


def test_imports_point_only_to_earlier_layers():
    backwards = [
        (module, used)
        for module in TREES
        for used in own_imports(module)
        if folder(used) != folder(module) and RANK[folder(used)] >= RANK[folder(module)]
    ]
    assert backwards == []
    # `Result.save` calls the public name `Report`, and nothing else takes that way round.
    assert [module for module in TREES if "manymodels" in imports(module)] == ["core.result"]


def test_there_are_no_cycles():
    order = graphlib.TopologicalSorter({module: own_imports(module) for module in TREES})
    assert set(order.static_order()) == set(TREES)


def test_the_core_uses_only_array_and_table_libraries():
    used = {
        folder(name) for module in TREES if folder(module) == "core" for name in imports(module)
    }
    assert used - sys.stdlib_module_names == {
        *("manymodels", "numpy", "scipy", "pandas"),
        *("xarray", "tqdm"),  # For ArviZ's format, and progress lines.
    }


def test_an_analysis_and_its_paragraph_load_neither_a_sampler_nor_figures():
    program = """
import sys, manymodels as mm
mm.anova("len ~ supp", mm.datasets.load("toothgrowth")).paragraph()
mm.compare({"null": 0, "effect": 1}).paragraph()
slow = {"pymc", "pytensor", "numba", "matplotlib", "docx", "scipy.stats"}
print(*sorted(slow & set(sys.modules)))
"""
    shown = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert shown.stdout.strip() == b""


def test_every_private_name_of_another_library_is_listed_for_its_module():
    ours = {
        getattr(node, "attr", None) or getattr(node, "name", None) or getattr(node, "id", None)
        for tree in TREES.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        or isinstance(getattr(node, "ctx", None), ast.Store)
    }
    page, unlisted = (ROOT / "docs" / "architecture.md").read_text("utf-8").splitlines(), []
    for module, tree in TREES.items():
        names = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
        names |= {part for name in imports(module) for part in name.split(".")}
        listed = " ".join(row for row in page if f"`{module.replace('.', '/')}.py`" in row)
        private = [name for name in names - ours if re.match("_[^_]", name)]
        unlisted += [(module, name) for name in private if name not in listed]
    assert unlisted == []
