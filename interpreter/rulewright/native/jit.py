"""LLVM itself: from a program's text to an object file, and from that to functions that Python can call."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from functools import cache
from threading import RLock
from typing import Any

from attrs import frozen

from rulewright.native import Unavailable

Export = Callable[[int, int], int]
"""Takes the addresses of a state and of the workspace. The lowest bit of its result is whether play stopped."""

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_uint8, ctypes.c_void_p, ctypes.c_void_p)
_LOCK = RLock()
_MAX_UNROLLED_TEXT = 400_000  # In a longer program, unrolling takes seconds and gains little.


@frozen
class Host:
    """The compiler and processor: all that machine code depends on, beside the program."""

    llvm: tuple[int, ...]
    triple: str
    processor: str
    features: str

    @property
    def has_bmi2(self) -> bool:
        return "+bmi2" in self.features.split(",")


@cache
def _llvm() -> Any:
    if sys.byteorder != "little" or sys.maxsize < 2**32:
        raise Unavailable("native code needs a 64-bit, little-endian processor")
    try:
        from llvmlite import binding

        binding.initialize_native_target()
        binding.initialize_native_asmprinter()
        binding.check_jit_execution()
    except (ImportError, OSError, RuntimeError) as error:
        raise Unavailable(f"llvmlite cannot run here ({error})") from error
    return binding


@cache
def host() -> Host:
    llvm = _llvm()
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:
        features = ""
    return Host(llvm.llvm_version_info, llvm.get_process_triple(), llvm.get_host_cpu_name(), features)


def _target_machine(host: Host) -> Any:
    target = _llvm().Target.from_triple(host.triple)
    return target.create_target_machine(host.processor, host.features, opt=2, jit=True)


def compile_object(text: str, host: Host, vectorize: bool = False) -> bytes:
    with _LOCK:
        llvm, machine = _llvm(), _target_machine(host)
        context = llvm.create_context()
        module = llvm.parse_assembly(text, context)
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_vectorization = vectorize
        options.loop_interleaving = options.slp_vectorization = False
        options.loop_unrolling = len(text) < _MAX_UNROLLED_TEXT
        builder = llvm.create_pass_builder(machine, options)
        builder.getModulePassManager().run(module, builder)
        data: bytes = machine.emit_object(module)
        module.close()
        return data


class Library:
    """An object file in memory. Its functions live as long as it does."""

    def __init__(self, data: bytes) -> None:
        with _LOCK:
            llvm = _llvm()
            self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine(host()))
            self._engine.add_object_file(llvm.ObjectFileRef.from_data(data))
            self._engine.finalize_object()
            self._data = data  # LLVM does not copy it.

    def address(self, name: str) -> int:
        with _LOCK:
            return int(self._engine.get_function_address(f"rulewright_{name}"))

    def export(self, name: str) -> Export:
        return _SIGNATURE(self.address(name))
