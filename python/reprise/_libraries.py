"""Which OpenCL libraries this process has loaded. Nothing here calls OpenCL, which would start every driver."""

import ctypes
import os
from pathlib import Path


class _SymbolInfo(ctypes.Structure):
    _fields_ = (("file", ctypes.c_char_p), ("rest", ctypes.c_void_p * 3))


def loaded_libraries() -> set[Path]:
    mappings = (line.split(maxsplit=5) for line in Path("/proc/self/maps").read_bytes().splitlines())
    return {Path(os.fsdecode(fields[5])) for fields in mappings if len(fields) == 6 and b".so" in fields[5]}


def is_loader(library: Path) -> bool:
    return library.name.startswith("libOpenCL")


def loads_layers(loader: Path) -> bool:
    return b"OPENCL_LAYERS" in loader.read_bytes()


def is_driver(library: Path) -> bool:
    try:
        function = ctypes.CDLL(str(library), os.RTLD_NOLOAD).clGetExtensionFunctionAddress
    except (OSError, AttributeError):
        return False
    # The look-up also searches a library's dependencies, so it may have found the loader's function.
    info = _SymbolInfo()
    ctypes.CDLL(None).dladdr(function, ctypes.byref(info))
    return Path(os.fsdecode(info.file)).resolve() == library and not is_loader(library)
