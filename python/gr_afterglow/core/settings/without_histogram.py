"""For the engines that make spectra, and keep no statistics of them."""

from collections.abc import Mapping
from typing import Any

from gr_afterglow.core.errors import SettingsError

from .declaring import declarations
from .display import DisplaySettings

OF_THE_HISTOGRAM = (*declarations(DisplaySettings), "qs")
"""The analyzer's settings that they do not take."""


def refuse_those_of_the_histogram(keywords: Mapping[str, Any]) -> None:
    if given := sorted(set(keywords) & set(OF_THE_HISTOGRAM)):
        raise SettingsError(f"{given[0]} is a setting of the display stage, not of this one")
