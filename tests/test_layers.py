"""Imports point one way, down the table in docs/architecture.md, and each name means one thing."""

import ast
import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "corbandit"
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
LAYERS = re.findall(r"^\| `(\w+)` \|", PAGE.partition("## Layers")[2].partition("\n## ")[0], re.M)
MODULES = {
    path.relative_to(PACKAGE).as_posix(): ast.parse(path.read_text(encoding="utf-8"))
    for path in sorted(PACKAGE.rglob("*.py"))
}


def imported_layers(nodes):
    imports = [ast.unparse(node) for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    return set(re.findall(r"corbandit(?:\.| import )(\w+)", "\n".join(imports))) & set(LAYERS)


def upward_imports(nodes_of):
    """The layers above its own that each module imports. One outside any package is lowest."""
    found = {}
    for path, tree in MODULES.items():
        layer = path.partition("/")[0]
        above = LAYERS[: LAYERS.index(layer)] if layer in LAYERS else LAYERS
        if not layer.startswith("__") and (reached := imported_layers(nodes_of(tree)) & set(above)):
            found[path] = reached
    return found


def shared(named):
    places = defaultdict(list)
    for name, path in named:
        places[name].append(path)
    return {name: paths for name, paths in places.items() if len(paths) > 1}


def test_the_table_lists_every_package():
    assert set(LAYERS) == {path.parent.name for path in PACKAGE.glob("*/__init__.py")}


def test_only_conveniences_import_upward():
    """Such as `result.plot()`, `experiment.report()` and `Model.from_survey`."""
    reached = set().union(*upward_imports(ast.walk).values())
    assert reached <= {"report", "problems"}


def test_no_import_at_the_top_of_a_module_points_upward():
    assert upward_imports(lambda tree: tree.body) == {}


def test_one_class_has_each_name():
    nodes = [(node, path) for path, tree in MODULES.items() for node in ast.walk(tree)]
    assert shared((n.name, path) for n, path in nodes if isinstance(n, ast.ClassDef)) == {}
