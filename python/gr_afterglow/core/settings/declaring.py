"""How a setting is declared, and what a group of them can do."""

import dataclasses
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from gr_afterglow.core.errors import SettingsError

from .effects import FIXED, IN_PLACE, Effect
from .limits import Limits

REQUIRED: Any = dataclasses.MISSING
_G = TypeVar("_G", bound="Group")


@dataclass(frozen=True)
class Setting:
    default: Any
    limits: Limits
    label: str
    """Its name in Companion's dialog."""
    help: str
    change: Effect | None = FIXED
    """What a change in mid-stream does."""
    flag: str = ""
    """Gives it a flag: "HZ" names the flag's value, and "--rate HZ" also names the flag."""
    unset: str = ""
    """What a default of None means."""

    def checked(self, name: str, value: Any) -> Any:
        return None if value is None and self.default is None else self.limits.check(name, value)

    def flag_name(self, name: str) -> str:
        return self.flag.split()[0] if self.flag.startswith("--") else f"--{name.replace('_', '-')}"

    @property
    def annotation(self) -> str:
        return self.limits.annotation + (" | None" if self.default is None else "")

    @property
    def default_words(self) -> str:
        if self.default is REQUIRED or self.default is None:
            return self.unset
        return f"{self.default:.12g}" if isinstance(self.default, float) else str(self.default)


def _field(declared: Setting) -> Any:
    return dataclasses.field(default=declared.default, metadata={"setting": declared})


def setting(
    default: Any,
    limits: Limits,
    label: str,
    help: str,
    change: Effect | None = FIXED,
    *,
    flag: str = "",
    unset: str = "",
) -> Any:
    """A field of a `Group`. `Setting` explains the arguments."""
    return _field(Setting(default, limits, label, help, change, flag, unset))


def borrowed(group: "type[Group]", name: str, flag: str = "", **differences: Any) -> Any:
    """A field that is declared as another group's is. It has no flag unless given one."""
    return _field(dataclasses.replace(declarations(group)[name], flag=flag, **differences))


def declarations(group: "type[Group]") -> Mapping[str, Setting]:
    return _declarations(group)  # type: ignore[arg-type]


@cache
def _declarations(group: Any) -> Mapping[str, Setting]:
    return {field.name: field.metadata["setting"] for field in dataclasses.fields(group)}


def names_with(group: "type[Group]", effect: Effect) -> set[str]:
    """Of the settings whose change has this effect."""
    return {
        name for name, each in declarations(group).items() if effect in (each.change or IN_PLACE)
    }


def effect_of_change(old: _G, new: _G) -> Effect:
    """All that it does to go from `old` to `new` in mid-stream. Refuses what is fixed."""
    effect = IN_PLACE
    for name in sorted(new.differences(old)):
        change = declarations(type(old))[name].change
        if change is FIXED:
            raise SettingsError(f"{name} cannot change after construction")
        effect |= change
    return effect


def pop_keywords(group: "type[Group]", keywords: dict[str, Any]) -> dict[str, Any]:
    """Takes a group's settings out of `keywords`."""
    return {name: keywords.pop(name) for name in declarations(group) if name in keywords}


def pop_group(group: type[_G], keywords: dict[str, Any]) -> _G:
    """Makes a group from its settings in `keywords`, and takes those out."""
    return group(**pop_keywords(group, keywords))


@dataclass(frozen=True, kw_only=True)
class Group:
    """Settings that are checked when made, and never change."""

    def __post_init__(self) -> None:
        self._check(self, declarations(type(self)))

    @classmethod
    def _check(cls, group: "Group", names: Iterable[str]) -> None:
        """These settings each, and then all together."""
        known = declarations(cls)
        for name in names:
            object.__setattr__(group, name, known[name].checked(name, getattr(group, name)))
        cls._check_together(group)

    def __init_subclass__(cls) -> None:
        # In each class, or `dataclass` would write its own.
        cls.__repr__ = Group.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        """Only what differs from the defaults, with long taps and tables cut short."""
        given = (
            f"{name}={reprlib.repr(tuple(value)) if isinstance(value, tuple) else repr(value)}"
            for name, value in self.as_keywords().items()
            if repr(value) != repr(declarations(type(self))[name].default)
        )
        return f"{type(self).__name__}({', '.join(given)})"

    def _check_together(self) -> None:
        """Raises `SettingsConflict` if values that are each allowed do not fit each other."""

    @classmethod
    def from_keywords(cls: type[_G], **keywords: Any) -> _G:
        _refuse_unknown(cls, keywords)
        return cls(**keywords)

    def as_keywords(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in declarations(type(self))}

    def replace(self: _G, **changes: Any) -> _G:
        """A checked copy with some settings changed."""
        if not changes:
            return self
        _refuse_unknown(type(self), changes)
        # Only the changes are checked one by one: a hopping radio makes thousands a second.
        copy = object.__new__(type(self))
        vars(copy).update(self.as_keywords() | changes)
        self._check(copy, changes)
        return copy

    def differences(self: _G, other: _G) -> set[str]:
        """The names of the settings in which two differ."""
        own, others = vars(self), vars(other)
        return {name for name in declarations(type(self)) if own[name] != others[name]}


def _refuse_unknown(group: type[Group], keywords: dict[str, Any]) -> None:
    known = declarations(group)
    for name in keywords:
        if name not in known:
            raise SettingsError(f"unknown setting {name!r}; there are {', '.join(known)}")
