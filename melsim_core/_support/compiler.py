"""numba's compiler, spared the work that melsim has no use for.

numba optimises every function and makes machine code for it, and does both again for each caller.
Here that is done once, for a function that Python calls together with all that it calls.
"""

import contextlib
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.typed_passes import NopythonRewrites
from numba.core.typing.templates import _OverloadFunctionTemplate
from numba.core.untyped_passes import InlineClosureLikes, InlineInlinables

from .memory import without_garbage_collection

_CALLEE_OPTIONS = {"nopython": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# So compiled code has no closures, comprehensions or ``inline="always"``. Use ``forceinline=True``.
_UNUSED_PASSES = (InlineClosureLikes, InlineInlinables, NopythonRewrites)
_resolve_call = types.BaseFunction.get_call_type


class _Library(JITCodeLibrary):
    """Code that is only tidied until it is all linked."""

    def add_ir_module(self, module: Any) -> None:
        if module.name == "wrapper":  # it only unpacks Python's arguments, so it is not optimised
            for function in module.functions:
                if function.blocks:
                    function.attributes.add("noinline")
                    function.attributes.add("optnone")
        super().add_ir_module(module)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.add_instruction_combine_pass()
        passes.add_refprune_pass()
        passes.run(module, self._codegen._pass_builder(opt=1))


class _Bitcode(_Library):
    """Code that is only ever linked into its callers, and so needs no machine code."""

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _RawBitcode(_Bitcode):
    """The same, left for its callers to optimise."""

    def _optimize_final_module(self) -> None:
        pass


class _Compiler(Compiler):
    """Leaves out, for melsim's own functions, the passes for what they do not contain."""

    def define_pipelines(self) -> list[Any]:
        [pipeline] = super().define_pipelines()
        if not self.state.func_id.modname.startswith("numba."):
            pipeline.passes = [step for step in pipeline.passes if step[0] not in _UNUSED_PASSES]
            pipeline.finalize()
        return [pipeline]


class _CalleeCompiler(_Compiler):
    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.flags.no_compile = True
        # Random numbers are drawn a seventh faster if their code is optimised beforehand.
        library = _Bitcode if str(func.__module__).startswith("numba.np.random") else _RawBitcode
        self.state.library = library(self.state.targetctx.codegen(), func.__qualname__)
        return super().compile_extra(func)


class EntryCompiler(_Compiler):
    """For a function that Python calls."""

    def compile_extra(self, func: Callable[..., Any]) -> Any:
        self.state.library = _Library(self.state.targetctx.codegen(), func.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(func)


class Callee(CPUDispatcher):
    """A function as compiled code calls it."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        options = options | _CALLEE_OPTIONS
        super().__init__(function, targetoptions=options, pipeline_class=_CalleeCompiler)

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres
        self.targetctx.insert_user_function(cres.fndesc, cres.fndesc, [cres.library])

    def get_overload(self, sig: Any) -> Any:
        compiled: Any = self.overloads[tuple(sig)]
        return compiled.fndesc


class PlainCallee(Callee):
    """A callee that takes constants as plain values. numba would compile it anew for each."""

    def get_call_template(self, args: Any, kws: Any) -> Any:
        plain_args = [types.unliteral(kind) for kind in args]
        plain_kws = {name: types.unliteral(kind) for name, kind in dict(kws).items()}
        return super().get_call_template(plain_args, plain_kws)


def _decorator_of_callees(template: Any) -> Callable[..., Any]:
    """Stands for ``numba.jit`` where numba compiles its own functions, such as ``np.zeros``."""
    return lambda **options: functools.partial(Callee, options=options)


@functools.cache
def _resolve_operator(function: Any, context: Any, args: tuple[Any, ...]) -> Any:
    return _resolve_call(function, context, args, {})


def _resolve_operators_once(function: Any, context: Any, args: Any, kws: Any) -> Any:
    """The signature of a call. numba would try dozens of candidates at every ``+`` and ``[]``."""
    if getattr(function.typing_key, "__module__", None) == operator.add.__module__ and not kws:
        return _resolve_operator(function, context, tuple(args))
    return _resolve_call(function, context, args, kws)


@contextlib.contextmanager
def _replaced(owner: type, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def compile_quickly(compile_it: Callable[[], Any]) -> Any:
    """Call `compile_it` with numba's slowest habits changed. Other users of numba wait."""
    with (
        global_compiler_lock,
        without_garbage_collection(),
        _replaced(types.BaseFunction, "get_call_type", _resolve_operators_once),
        _replaced(_OverloadFunctionTemplate, "_get_jit_decorator", _decorator_of_callees),
    ):
        return compile_it()


# Python takes memory for calls in small blocks, and numba's recursion would take and free one many
# thousands of times. A frame this large gets a block with room for all the calls below it.
compile_quickly.__code__ = compile_quickly.__code__.replace(co_stacksize=2**16)
