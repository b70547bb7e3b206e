"""Spells out `**settings`, so that `help`, notebooks and the generated stubs see each one."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from .declaring import REQUIRED, Group, Setting, declarations

_F = TypeVar("_F", bound=Callable[..., Any])
_taken: dict[Callable[..., Any], dict[str, Setting]] = {}


def settings_of(function: Callable[..., Any]) -> dict[str, Setting]:
    """The declared settings among a function's arguments."""
    return _taken.get(function, {})


def takes(*groups: type[Group], without: Collection[str] = ()) -> Callable[[_F], _F]:
    """For a function whose `**settings` are those of these groups.

    An argument that the function names itself keeps the place and the default that it has there.
    """

    def spell_out(function: _F) -> _F:
        declared = {
            name: setting
            for group in groups
            for name, setting in declarations(group).items()
            if name not in without
        }
        own = inspect.signature(function)
        parameters = [each for each in own.parameters.values() if each.kind != each.VAR_KEYWORD]
        parameters += [
            _parameter(name, setting)
            for name, setting in declared.items()
            if name not in own.parameters
        ]
        vars(function)["__signature__"] = own.replace(parameters=parameters)
        lines = [f"    {name}: {setting.help}" for name, setting in declared.items()]
        function.__doc__ = "\n".join([*filter(None, [function.__doc__]), "Args:", *lines])
        _taken[function] = declared
        return function

    return spell_out


def _parameter(name: str, setting: Setting) -> inspect.Parameter:
    default = inspect.Parameter.empty if setting.default is REQUIRED else setting.default
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=setting.annotation
    )
