"""Numba's private names. If one fails after an upgrade, fix kernels/numba_internals.py."""

import gc
import pkgutil
import re

import numba
import numpy as np
import pytest

from pipeline.errors import SweepError
from pipeline.kernels import kernel, step
from pipeline.kernels.numba_internals import SKIPPED_PASSES
from tests.commands import ROOT


@pytest.mark.parametrize(
    "name",
    [
        "llvmlite.binding.ffi:lib._lock.__enter__",
        "numba.core.cgutils:get_or_insert_function",
        "numba.core.serialize:dumps",
        "numba.core.caching:NullCache.load_overload",
        "numba.core.caching:NullCache.save_overload",
        "numba.core.codegen:JITCodeLibrary._optimize_functions",
        "numba.core.codegen:JITCodeLibrary._optimize_final_module",
        "numba.core.codegen:JITCodeLibrary._finalize_final_module",
        "numba.core.codegen:JITCPUCodegen._module_pass_manager",
        "numba.core.codegen:JITCPUCodegen._pass_builder",
        "numba.core.codegen:JITCPUCodegen.set_env",
        "numba.core.compiler:Compiler.compile_extra",
        "numba.core.compiler:CompileResult._rebuild",
        "numba.core.compiler:CompileResult._reduce",
        "numba.core.compiler_lock:global_compiler_lock.__enter__",
        "numba.core.compiler_machinery:register_pass",
        "numba.core.dispatcher:Dispatcher._compilation_chain_init_hook",
        "numba.core.dispatcher:Dispatcher.get_call_template",
        "numba.core.errors:NumbaError",
        "numba.core.lowering:Lower.delvar",
        "numba.core.lowering:Lower.loadvar",
        "numba.core.lowering:Lower.storevar",
        "numba.core.typed_passes:NativeLowering",
        "numba.core.typing.templates:AbstractTemplate",
        "numba.core.typing.templates:infer_global",
    ],
)
def test_a_private_name_is_still_there(name):
    assert callable(pkgutil.resolve_name(name))


def test_a_dispatcher_still_keeps_its_cache_and_its_processor_where_we_look():
    dispatcher = numba.njit(lambda: 0)
    assert callable(dispatcher._cache.load_overload)
    assert dispatcher.targetctx.codegen().magic_tuple()


def test_reference_counting_is_still_off_so_that_a_kernel_cannot_allocate():
    def copy_row(rows, row):
        rows[0] = row

    with pytest.raises(SweepError, match="may not allocate"):
        kernel(lambda size: np.zeros(size).sum())(3)
    with pytest.raises(SweepError, match="copy_row can't be compiled: a kernel may not allocate"):
        kernel(copy_row)(np.zeros((2, 2)), np.ones(2))


def test_the_passes_that_we_skip_still_have_those_names():
    plain = numba.njit(lambda: 0)
    plain()
    (times,) = plain.get_metadata(())["pipeline_times"].values()
    assert {name.partition("_")[2] for name in times} > SKIPPED_PASSES


def test_a_step_is_compiled_once_and_only_into_its_kernel(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    double = step(lambda number: 2 * number)
    assert kernel(lambda number: double(number) + double(1))(20) == 42
    (compiled,) = double.overloads.values()
    assert not compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name)
    assert gc.isenabled()


def test_variables_keep_their_values_wherever_they_are_assigned(monkeypatch, tmp_path):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))

    def shuffle(fixed, changed):
        twice = fixed + 1
        before, twice = twice, twice * 2
        while changed > fixed:
            before, changed = changed, changed - 3
        return fixed, changed, before, twice

    for arguments in (5, 2), (5, 30):
        assert kernel(shuffle)(*arguments) == shuffle(*arguments)


def test_no_other_module_reaches_inside_numba():
    inside = re.compile(
        r"numba\.core|llvmlite\.binding|from (numba import core|llvmlite import bind)"
    )
    users = [path for path in ROOT.glob("pipeline/**/*.py") if inside.search(path.read_text())]
    assert [path.name for path in users] == ["numba_internals.py"]
