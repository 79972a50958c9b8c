"""Every use of a name that Numba or llvmlite keeps private. A new version may move any of them.

`tests/test_numba_internals.py` says which has moved, and `pyproject.toml` caps the version.
"""

import atexit
import contextlib
import gc
import pickle
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any, Protocol

from llvmlite.binding import create_new_module_pass_manager, ffi
from numba import types
from numba.core import cgutils, serialize
from numba.core.caching import NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.compiler_machinery import register_pass
from numba.core.errors import NumbaError
from numba.core.ir import Assign
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import models, register_model

from pipeline.compile_time import compiling
from pipeline.errors import SweepError

__all__ = [
    "NO_REFERENCE_COUNTING",
    "AbstractTemplate",
    "KernelCompiler",
    "cgutils",
    "compile_constants_as_variables",
    "has_feature",
    "infer_global",
    "use_cache",
]

NO_REFERENCE_COUNTING = {"_nrt": False}
_ALLOCATES = "a kernel may not allocate, as `a + b` and `a[i] = b` do with arrays: write a loop"

SKIPPED_PASSES = {
    *("nopython_rewrites", "dump_parfor_diagnostics"),  # for array expressions, which allocate
    *("inline_closure_likes", "make_function_op_code_to_jit_function", "with_lifting"),
    *("find_literally", "literal_unroll", "LiteralPropagation"),
    *("inline_inlinables", "inline_overloads"),  # LLVM inlines
}
"""Numba's passes for what kernels never have, such as closures, comprehensions and `with`."""

# An interrupt can leave a worker's thread compiling, and a process that exits while a thread is
# inside LLVM crashes. Taking LLVM's lock for good waits for that call, and lets no other begin.
atexit.register(ffi.lib._lock.__enter__)


class Cache(Protocol):
    """Compiled code by key: the argument types, and the processor with its features."""

    def load(self, key: object) -> bytes | None: ...

    def save(self, key: object, code: bytes) -> None: ...

    def locked(self, key: object) -> contextlib.AbstractContextManager[None]: ...


def use_cache(dispatcher: Any, cache: Cache) -> None:
    """Have a Numba dispatcher look in the cache before it compiles, and store what it compiles."""
    load_or_compile: Callable[[Any], Any] = dispatcher.compile

    def compile_locked(signature: Any) -> Any:
        key = _key(signature, dispatcher.targetctx)
        with compiling(), global_compiler_lock, cache.locked(key), _gc_paused():
            try:
                return load_or_compile(signature)
            except NumbaError as error:  # Every shard would meet it again, so it ends the command.
                cause = f"{_ALLOCATES}\n{error}" if "NRT required" in str(error) else error
                raise SweepError(f"{dispatcher.__name__} can't be compiled: {cause}") from error

    dispatcher._cache, dispatcher.compile = _CacheAdapter(cache), compile_locked
    # This searches every installed package for Numba's plug-ins. Compiling does that again anyway.
    dispatcher._compilation_chain_init_hook = lambda: None


def compile_constants_as_variables(dispatcher: Any) -> None:
    """Numba would compile a function again for each constant that it is called with."""
    call_template = dispatcher.get_call_template
    dispatcher.get_call_template = lambda arguments, keywords: call_template(
        tuple(map(types.unliteral, arguments)), keywords
    )


@contextlib.contextmanager
def _gc_paused() -> Iterator[None]:
    """Compiling makes millions of objects that live until it ends."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class _CacheAdapter(NullCache):  # type: ignore[misc]
    def __init__(self, cache: Cache) -> None:
        self._cache = cache

    def load_overload(self, signature: Any, context: Any) -> Any:
        code = self._cache.load(_key(signature, context))
        return code and CompileResult._rebuild(context, *pickle.loads(code))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            name = compiled.fndesc.qualname
            raise TypeError(f"{name} holds an address in this process, so can't be cached")
        code = serialize.dumps(compiled._reduce())
        self._cache.save(_key(signature, compiled.target_context), code)


def _key(signature: Any, context: Any) -> object:
    return str(signature), context.codegen().magic_tuple()


def has_feature(context: Any, name: str) -> bool:
    """Whether the code is for a processor with this feature, as LLVM names it."""
    _triple, _processor, features = context.codegen().magic_tuple()
    return f"+{name}" in features.split(",")


class KernelCompiler(Compiler):  # type: ignore[misc]
    """Optimises and emits a kernel once, with all that it calls.

    Numba would do both for each function apart, and again for each function that it is inlined in.
    """

    def compile_extra(self, function: Any) -> Any:
        kind = _StepLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [
            (_LeanLoweringPass if each is NativeLowering else each, description)
            for each, description in pipeline.passes
            if each.name() not in SKIPPED_PASSES
        ]
        pipeline.finalize()
        return [pipeline]


class _LeanLowering(Lower):  # type: ignore[misc]
    """Spares LLVM the copies of variables, which are large where they are tuples of arrays."""

    def pre_lower(self) -> None:
        super().pre_lower()
        first, *later = (
            [statement.target.name for statement in block.find_insts(Assign)]
            for _, block in sorted(self.blocks.items())
        )
        # What only the first block assigns, as most arguments, needs no place in memory.
        fixed = () if self.func_ir.is_generator else set(first).difference(*later)
        self._fixed = dict.fromkeys(fixed)

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._fixed:
            self._fixed[name] = value
        else:
            super().storevar(value, name, argidx)

    def loadvar(self, name: str) -> Any:
        return self._fixed[name] if name in self._fixed else super().loadvar(name)

    def delvar(self, name: str) -> None:
        """With no reference counting, there is nothing to release."""


@register_pass(mutates_CFG=True, analysis_only=False)
class _LeanLoweringPass(NativeLowering):  # type: ignore[misc]
    _name = "lean_lowering"
    lowering_class = _LeanLowering


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_functions(self, module: Any) -> None:
        """Just enough to shrink Numba's output, since it is copied into every caller."""
        module.data_layout = self._codegen._data_layout
        passes = create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def _optimize_final_module(self) -> None:
        passes, builder = self._codegen._module_pass_manager()
        passes.run(self._final_module, builder)


class _StepLibrary(_KernelLibrary):
    """Code that is only ever linked into a kernel, and has no machine code of its own."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @property
    def codegen(self) -> Any:
        # Numba asks it to store a pointer in the function's machine code.
        return SimpleNamespace(set_env=lambda _name, _environment: None)


def _pass_our_tuples_whole(kind: Any, model: Any) -> None:
    """Numba would take a tuple apart at each call: seven arguments for each array in it."""

    class Whole(model):  # type: ignore[misc]
        def get_argument_type(self) -> Any:
            return self.get_value_type()

        def as_argument(self, _builder: Any, value: Any) -> Any:
            return value

        from_argument = as_argument

    @register_model(kind)
    def choose_model(manager: Any, tuple_type: Any) -> Any:
        is_ours = tuple_type.instance_class.__module__.startswith("pipeline.")
        return (Whole if is_ours else model)(manager, tuple_type)


_pass_our_tuples_whole(types.NamedTuple, models.TupleModel)
_pass_our_tuples_whole(types.NamedUniTuple, models.UniTupleModel)
