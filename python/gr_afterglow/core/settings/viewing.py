"""How results are shown."""

from dataclasses import dataclass

from gr_afterglow.core.files import PathLike

from .declaring import Group, setting
from .effects import IN_PLACE
from .limits import SWITCH, TEXT, Limits, choice, positive, whole

COLOUR_MAPS = ("afterglow", "magma", "inferno", "viridis", "plasma", "cividis", "gray")
WINDOW_LEVELS = 256
"""A window's default for `levels`."""


@dataclass(frozen=True, kw_only=True)
class Looks(Group):
    """How a window opens."""

    title: str = setting("", TEXT, "Title", "A caption", IN_PLACE)
    colormap: str = setting(
        "afterglow",
        choice(COLOUR_MAPS),
        "Colour Map",
        "The colours of both plots",
        IN_PLACE,
        flag="NAME",
    )
    waterfall_span: float | None = setting(
        None,
        positive(1e-5, 1e6),
        "Waterfall Span (s)",
        "Seconds that the waterfall shows",
        IN_PLACE,
        unset="1 s, or 200 spectra if that is longer",
    )
    waterfall_rows: int = setting(
        8192,
        whole(1, 2**16),
        "Waterfall Rows Kept",
        "Rows kept as they came. Older ones are merged, and all take 256 MiB at most",
    )
    intensity: float = setting(
        1.0,
        positive(0.1, 10),
        "Intensity",
        "Above 1, rare signals take the colours of more frequent ones",
        IN_PLACE,
    )
    controls: bool = setting(
        True, SWITCH, "Show Controls", "With False, the window has only its plots", IN_PLACE
    )
    show_signals: bool = setting(
        False,
        SWITCH,
        "Show Signals",
        "Runs the detector: signals are boxed on the waterfall, and listed",
        IN_PLACE,
        flag="--signals",
    )
    band_plan: PathLike | None = setting(
        None,
        Limits("PathLike"),
        "Band Plan",
        "A CSV file of bands to label, in gqrx's form",
        IN_PLACE,
        flag="CSV",
        unset="none",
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


@dataclass(frozen=True, kw_only=True)
class Replaying(Group):
    replay_bytes: int = setting(
        2**28,
        whole(0, 2**40),
        "Replay Memory (bytes)",
        "The latest samples are kept in this much memory, for a closer look",
    )


@dataclass(frozen=True, kw_only=True)
class Labelling(Group):
    span_is_label: bool = setting(
        False,
        SWITCH,
        "Rate Is Only a Label",
        "As in gr-fosphor: samp_rate labels the frequency axis, and time is told by the clock",
    )
