"""Numba's private names. If one fails after an upgrade, mend kernels/numba_internals.py."""

import pkgutil
import re

import numba
import numpy as np
import pytest

from pipeline.kernels import kernel
from tests.commands import ROOT


@pytest.mark.parametrize(
    "name",
    [
        "llvmlite.binding.ffi:lib._lock.__enter__",
        "numba.core.cgutils:get_or_insert_function",
        "numba.core.serialize:dumps",
        "numba.core.caching:NullCache.load_overload",
        "numba.core.caching:NullCache.save_overload",
        "numba.core.compiler:CompileResult._rebuild",
        "numba.core.compiler:CompileResult._reduce",
        "numba.core.compiler_lock:global_compiler_lock.__enter__",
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
    with pytest.raises(Exception, match="NRT"):
        kernel(lambda size: np.zeros(size).sum())(3)


def test_no_other_module_reaches_inside_numba():
    inside = re.compile(
        r"numba\.core|llvmlite\.binding|from (numba import core|llvmlite import bind)"
    )
    users = [path for path in ROOT.glob("pipeline/**/*.py") if inside.search(path.read_text())]
    assert [path.name for path in users] == ["numba_internals.py"]
