"""A package's `__init__.pyi`, where editors and type checkers find each setting and setter.

A class that takes `**settings` appears as a subclass of itself, with the settings spelled out.
"""

import ast
import importlib
import inspect
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gr_afterglow.core.settings.effects import FIXED
from gr_afterglow.core.settings.signatures import settings_of

from . import NOTICE

# Those that a stub does not use are removed again.
_IMPORTS = """
from collections.abc import Callable, Iterable
from numpy.typing import ArrayLike
from gr_afterglow.core.files import PathLike
from gr_afterglow.opencl.device import Device, DeviceSpec
"""


def stub(package: str, path: Path) -> str:
    module = importlib.import_module(package)
    imports, classes = [f"# {NOTICE}", _IMPORTS, "from typing import SupportsInt"], []
    for name in module.__all__:
        public = getattr(module, name)
        if inspect.isclass(public) and settings_of(public.__init__):
            imports.append(f"from {public.__module__} import {name} as _{name}")
            bases = [
                f"_{name}",
                *(each.__name__ for each in public.__bases__ if each.__name__ in module.__all__),
            ]
            classes += [
                f"class {name}({', '.join(bases)}):",
                *(f"    {line}" for line in _members(public)),
            ]
        else:
            imports.append(f"from {public.__module__} import {name} as {name}")
    names = [f"__all__ = {sorted(module.__all__)}"]
    if hasattr(module, "__version__"):
        names.append("__version__: str")
    return _tidied("\n".join(imports + names + classes), path)


def _members(public: type) -> Iterator[str]:
    constructor = vars(public)["__init__"]
    declared, own = settings_of(constructor), _own_annotations(constructor)
    kinds = {name: each.annotation for name, each in declared.items()}
    is_block = public.__module__.startswith("gnuradio")
    if is_block and "window" in kinds:
        kinds["window"] += " | SupportsInt"  # GNU Radio's constants.

    parameters = ["self"]
    for parameter in list(inspect.signature(constructor).parameters.values())[1:]:
        if parameter.kind == parameter.KEYWORD_ONLY and "*" not in parameters:
            parameters.append("*")
        text = f"{parameter.name}: {own.get(parameter.name) or kinds[parameter.name]}"
        if parameter.default is not parameter.empty:
            text += " = ..." if callable(parameter.default) else f" = {parameter.default!r}"
        parameters.append(text)
    yield f"def __init__({', '.join(parameters)}) -> None: ..."

    if hasattr(public, "configure"):
        changeable = [name for name, each in declared.items() if each.change is not FIXED]
        changes = ", ".join(f"{name}: {kinds[name]} = ..." for name in changeable)
        yield "def configure(  # type: ignore[override]"
        yield f"    self, *, {changes}) -> {'bool' if is_block else 'None'}: ..."
    for name in declared:
        if f"set_{name}" in vars(public):
            yield f"def set_{name}(self, {name}: {kinds[name]}) -> bool: ..."


def _own_annotations(function: Callable[..., Any]) -> dict[str, str]:
    """As they are written in the source."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    arguments = [node for node in ast.walk(tree) if isinstance(node, ast.arg)]
    return {each.arg: ast.unparse(each.annotation) for each in arguments if each.annotation}


def _tidied(text: str, path: Path) -> str:
    for step in (["format"], ["check", "--fix-only", "--unsafe-fixes"], ["format"]):
        command = [sys.executable, "-m", "ruff", *step, "--quiet", "--stdin-filename", str(path)]
        text = subprocess.run(
            command, input=text, capture_output=True, text=True, check=True
        ).stdout
    return text
