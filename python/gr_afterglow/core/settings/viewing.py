"""How results are shown."""

from dataclasses import dataclass

from .declaring import Group, setting
from .limits import SWITCH, TEXT, choice, positive, whole

COLOUR_MAPS = ("magma", "inferno", "viridis", "plasma", "cividis", "gray")
WINDOW_LEVELS = 256
"""A window's default for `levels`."""


@dataclass(frozen=True, kw_only=True)
class Looks(Group):
    """How a window opens."""

    title: str = setting("", TEXT, "Title", "A caption")
    colormap: str = setting(
        "magma", choice(COLOUR_MAPS), "Colour Map", "The colours of both plots", flag="NAME"
    )
    waterfall_span: float = setting(
        10.0, positive(1e-5, 1e6), "Waterfall Span (s)", "Seconds that the waterfall shows"
    )
    waterfall_rows: int = setting(
        8192,
        whole(1, 2**16),
        "Waterfall Rows Kept",
        "Rows kept for scrolling back, in 256 MiB at most",
    )
    auto_range: bool = setting(
        False, SWITCH, "Fit Range at Start", "Fits the range of levels to the first frames"
    )
    own_window: bool = setting(
        False,
        SWITCH,
        "Own Window",
        "Opens a window by itself, also in a program that does not use Qt",
    )


@dataclass(frozen=True, kw_only=True)
class WaterfallRows(Group):
    waterfall: str = setting(
        "max", choice(("max", "mean")), "Waterfall Rows", "What a waterfall's row holds", flag="ROW"
    )


@dataclass(frozen=True, kw_only=True)
class Shedding(Group):
    drop: bool = setting(
        False,
        SWITCH,
        "Drop When Behind",
        "Sheds load, and counts it in dropped, instead of holding up the source",
    )
