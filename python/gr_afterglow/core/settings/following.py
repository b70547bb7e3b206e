"""What a block does with the tags of its stream."""

from dataclasses import dataclass
from typing import Any

from gr_afterglow.core.errors import SettingsError

from .declaring import Group, setting
from .limits import Limits

_CHOICES = ("auto", True, False)


def _check(name: str, value: Any) -> Any:
    if getattr(value, "ndim", 0) or value not in _CHOICES:
        raise SettingsError(f'{name} must be "auto", True or False, not {value!r}')
    return _CHOICES[_CHOICES.index(value)]


@dataclass(frozen=True, kw_only=True)
class Following(Group):
    follow_tags: bool | str = setting(
        "auto",
        Limits("bool | str", "auto, True, False", _check, choices=_CHOICES),
        "Follow Tags",
        "Whether rx_rate and rx_freq tags override the block's own values",
    )
