"""The package has no import cycles, counting imports in functions and under TYPE_CHECKING."""

import ast
import graphlib
import importlib.util

import pytest

from e2e.support import ROOT


def list_imports(source_directory):
    """Returns each (importer, imported) pair of the modules under `source_directory`."""
    paths = {
        ".".join(path.relative_to(source_directory).with_suffix("").parts): path
        for path in source_directory.rglob("*.py")
    }
    modules = {name.removesuffix(".__init__") for name in paths}
    imports = set()
    for name, path in paths.items():
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                targets = {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                relative_name = "." * node.level + (node.module or "")
                parent = importlib.util.resolve_name(relative_name, name.rpartition(".")[0])
                members = (f"{parent}.{alias.name}" for alias in node.names)
                targets = {member if member in modules else parent for member in members}
            else:
                continue
            imports |= {(name.removesuffix(".__init__"), target) for target in targets & modules}
    return imports


def find_cycle(imports, depth=None):
    """Returns the names in a cycle, if any. Names are truncated to `depth` components."""
    sorter = graphlib.TopologicalSorter()
    for pair in imports:
        importer, imported = (".".join(name.split(".")[:depth]) for name in pair)
        if importer != imported:
            sorter.add(importer, imported)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return set()


@pytest.mark.parametrize("depth", [None, 2], ids=["modules", "subpackages"])
def test_the_package_has_no_import_cycle(depth):
    imports = list_imports(ROOT / "client/python")
    assert ("hannan", "hannan.agent") in imports
    assert find_cycle(imports, depth) == set()


@pytest.mark.parametrize(
    "statement",
    [
        "import package.first",
        "from . import first",
        "def function():\n    from package import first",
        "if TYPE_CHECKING:\n    from package.first import Name",
    ],
)
def test_each_form_of_import_closes_a_cycle(tmp_path, statement):
    (tmp_path / "package").mkdir()
    (tmp_path / "package/first.py").write_text("import package.second")
    (tmp_path / "package/second.py").write_text(statement)
    assert find_cycle(list_imports(tmp_path)) == {"package.first", "package.second"}


def test_subpackages_can_form_a_cycle_that_their_modules_do_not():
    imports = {("package.a.one", "package.b.two"), ("package.b.three", "package.a.four")}
    assert find_cycle(imports) == set()
    assert find_cycle(imports, depth=2) == {"package.a", "package.b"}
