import ast
import graphlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "python/svrdoa"
FORMATS = {"library", "formats", "radios", "protocols"}
BLOCKS = FORMATS | {"maps", "plots", "display", "blocks"}
MAY_IMPORT = {
    "library": set(),
    "formats": {"library"},
    "radios": {"library", "formats"},
    "protocols": FORMATS,
    "maps": {"library"},
    "plots": {"library"},
    "paper": {"library", "maps"},
    "display": {"library", "plots"},
    "blocks": BLOCKS,
    "station": BLOCKS - {"display"},
    "windows": BLOCKS | {"station"},
}
ONLY_IN = {
    "gnuradio": {"blocks", "station"},
    "pmt": {"blocks"},
    "PyQt5": {"display"},
    "pyqtgraph": {"display"},
    "click": set(),
}


def imports_of(path):
    """The package's own modules as tuples of names, and the others as their top names."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level:
            inside = path.relative_to(PACKAGE).parts[: -node.level]
            for name in [node.module] if node.module else [alias.name for alias in node.names]:
                yield (*inside, *name.split("."))
        elif isinstance(node, ast.ImportFrom):
            yield node.module.split(".")[0]


@pytest.mark.parametrize("layer", MAY_IMPORT)
def test_a_layer_imports_only_those_before_it(layer):
    paths = list((PACKAGE / layer).rglob("*.py"))
    assert paths
    for path in paths:
        for name in imports_of(path):
            if isinstance(name, tuple):
                assert name[0] in MAY_IMPORT[layer] | {layer, "__version__"}, f"{path}: {name}"
            else:
                assert layer in ONLY_IN.get(name, {layer}), f"{path} imports {name}"


def test_every_module_is_in_a_layer_and_none_import_each_other():
    names = {
        path.name for path in PACKAGE.iterdir() if path.suffix == ".py" or any(path.glob("*.py"))
    }
    assert names == {*MAY_IMPORT, "cli", "bindings", "__init__.py"}
    graph = {
        path.relative_to(PACKAGE).with_suffix("").parts: set(imports_of(path))
        for path in PACKAGE.rglob("*.py")
    }
    graphlib.TopologicalSorter(graph).prepare()


def test_the_kernels_know_nothing_of_the_scheduler_files_or_python():
    folders = [ROOT / "lib/kernel", ROOT / "include/gnuradio/svrdoa/kernel"]
    sources = [
        path for folder in folders for path in folder.iterdir() if path.suffix in (".h", ".cc")
    ]
    included = {
        name for path in sources for name in re.findall(r'#include [<"](.*)[>"]', path.read_text())
    }
    foreign = r"gnuradio/(?!svrdoa/(kernel/|api\.h))|pmt/|pybind11|Python|fstream|filesystem|\.\./"
    assert "hwy/highway.h" in included
    assert not [name for name in included if re.match(foreign, name)]
