"""Turns the layer on in a running process."""

import ctypes
import json
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from ._errors import EnableError
from ._libraries import is_driver, is_loader, loaded_libraries, loads_layers

Setting = str | int | bool | os.PathLike[str]

_LAYER = "libreprise.so"
_MISUSE = 2


class _Setup(NamedTuple):
    variables: dict[str, str]
    layers: str
    # To use in place of a loader that ignores layers. Empty if there is no need.
    better_loader: str


def enable(**settings: Setting) -> None:
    """Turns Reprise on for this process and its children. Call it before the first OpenCL call.

    Each keyword is a setting of `reprise run`, with `_` for `-`: `enable(memory="64M", report=True)`.
    Calling it again with the same settings does nothing.

    Raises ValueError for a bad setting, and EnableError if it is too late or the layer cannot be loaded.
    """
    root = _installation_root()
    variables, layers, better_loader = _ask_command(root, settings)
    if loaded_layer():
        _require_unchanged(variables)
        return
    _require_in_time(loaded_libraries())

    # Later requests for libOpenCL.so.1 get the one that is loaded already.
    if better_loader:
        ctypes.CDLL(better_loader)
    # At exit, this reports a loader that skipped the layer.
    ctypes.CDLL(str(root / "lib" / "libreprise-witness.so"), os.RTLD_GLOBAL)
    os.environ.update(variables, OPENCL_LAYERS=layers)


def loaded_layer() -> Path | None:
    """The loader loads it at the first OpenCL call."""
    return next((library for library in loaded_libraries() if library.name == _LAYER), None)


def _installation_root() -> Path:
    """pip puts the command and the layer in the bin/ and lib/ of the environment that holds this package."""
    package = Path(__file__).absolute().parent
    for folder in package.parents:
        if (folder / "lib" / _LAYER).is_file() and (folder / "bin" / "reprise").is_file():
            return folder
    raise EnableError(f"no folder above {package} has bin/reprise and lib/{_LAYER}; install the package again")


def _text(value: Setting) -> str:
    if isinstance(value, bool):
        return str(int(value))
    if not isinstance(value, str | int | os.PathLike):
        raise ValueError(f"a setting is text, a whole number, a switch or a path, not {value!r}")
    return str(value) if isinstance(value, int) else os.fspath(value)


def _ask_command(root: Path, settings: dict[str, Setting]) -> _Setup:
    """The command knows the settings, and checks their values."""
    variables = {f"REPRISE_{name.upper()}": _text(value) for name, value in settings.items()}
    answer = subprocess.run([root / "bin" / "reprise", "describe"], env=os.environ | variables, capture_output=True)
    message = os.fsdecode(answer.stderr).replace("reprise: ", "").strip()
    if answer.returncode == _MISUSE:
        raise ValueError(message)
    if answer.returncode != 0:
        raise EnableError(f"the reprise command ended with status {answer.returncode}: {message}")

    facts = json.loads(answer.stdout)
    for variable, text in variables.items():
        if variable not in facts["variables"]:
            names = ", ".join(known.removeprefix("REPRISE_").lower() for known in facts["variables"])
            raise ValueError(f"{variable} is not a setting; the keywords are {names}")
        # The program may change its working directory.
        if text and facts["variables"][variable]["isPath"]:
            variables[variable] = os.path.abspath(text)
    return _Setup(variables, facts["layers"], facts["betterLoader"])


def _require_unchanged(variables: dict[str, str]) -> None:
    if changed := [name for name, value in variables.items() if os.environ.get(name) != value]:
        raise EnableError(
            f"too late to change {', '.join(changed)}: the layer read its settings at the first OpenCL call. "
            "In a notebook, restart the kernel"
        )


def _require_in_time(libraries: set[Path]) -> None:
    if driver := next(filter(is_driver, sorted(libraries)), None):
        raise EnableError(
            f"too late: OpenCL has already started, with {driver.name}. Call reprise.enable() before the first "
            "OpenCL call; in a notebook, restart the kernel"
        )
    loaders = sorted(filter(is_loader, libraries))
    if loaders and not any(map(loads_layers, loaders)):
        raise EnableError(
            f"too late: {loaders[0]} is already loaded, and ignores layers. Call reprise.enable() before importing "
            "anything that uses OpenCL"
        )
