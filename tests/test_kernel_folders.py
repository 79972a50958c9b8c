"""A kernel's cache sees its own folder and `pipeline/kernels`, so all it freezes must be there."""

import ast

import pytest

from tests.commands import ROOT

MODULES = sorted((ROOT / "pipeline/puzzles").rglob("*.py"))
DECORATORS = {"kernel", "step", "routine"}


def is_compiled(node):
    return any(ast.unparse(each) in DECORATORS for each in getattr(node, "decorator_list", ()))


def frozen_names(node):
    """Those in compiled functions, and in the constants and named tuples that they could use."""
    if isinstance(node, ast.Name):
        yield node.id
    if is_compiled(node) or not isinstance(node, ast.FunctionDef):
        for child in ast.iter_child_nodes(node):
            yield from frozen_names(child)


def unwatched(source, package):
    tree = ast.parse(source)
    outside = {
        alias.asname or alias.name
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module.startswith("pipeline")
        for alias in node.names
        if not f"{node.module}.".startswith((f"{package}.", "pipeline.kernels."))
    }
    return outside & set(frozen_names(tree))


def test_compiled_code_is_only_in_folders_of_kernels():
    compiled = [path for path in MODULES if any(map(is_compiled, ast.parse(path.read_text()).body))]
    assert {path.parent.name for path in compiled} == {"kernels"}


def test_no_kernel_freezes_a_name_from_a_folder_that_its_cache_does_not_watch():
    found = {
        f"{path.relative_to(ROOT)}: {name}"
        for path in MODULES
        if path.parent.name == "kernels"
        for name in unwatched(path.read_text(), ".".join(path.parent.relative_to(ROOT).parts))
    }
    assert not found


@pytest.mark.parametrize(
    ("code", "is_frozen"),
    [
        ("@step\ndef f(): return LIMIT", True),
        ("@kernel\ndef f(limit: LIMIT): pass", True),
        ("TWICE = 2 * LIMIT", True),
        ("def f(): return LIMIT", False),
    ],
)
def test_a_name_is_frozen_anywhere_but_in_a_plain_function(code, is_frozen):
    source = f"from pipeline.rules import LIMIT\n{code}"
    assert unwatched(source, "pipeline.kernels") == ({"LIMIT"} if is_frozen else set())
