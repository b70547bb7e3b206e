"""What each control of the window shows, and what it does with a text."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.analysis import FFT_SIZES, Settings
from gr_afterglow.core.settings.declaring import declarations
from gr_afterglow.core.settings.viewing import COLOUR_MAPS
from gr_afterglow.core.tapers import WINDOWS
from gr_afterglow.core.units import parse_number
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.scale import Scale
from gr_afterglow.live.wishes import Wishes

from .fields import Control
from .look import Units
from .navigation import Navigation
from .plots import Plots

_TIMES = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)
_ENDLESS = "\u221e"
_AUTO = "auto"


def number(text: str, unit: str = "") -> float:
    """The unit may be typed too. That of a time is "s"."""
    if unit != "s" and unit and text.lower().endswith(unit.lower()):
        text = text[: -len(unit)]
    try:
        return parse_number(text.replace("\u2212", "-").replace("\u00b5", "u"), seconds=unit == "s")
    except ValueError as error:
        raise InputError(str(error)) from error


def mega_if_small(text: str) -> float:
    """For a radio's centre or rate: who types 91.2 means megahertz."""
    value = number(text)
    return value * 1e6 if value < 1e4 and text[-1].isdigit() else value


def _write_time(seconds: float) -> str:
    return _ENDLESS if seconds == math.inf else f"{seconds:g} s"


def _read_time(text: str) -> float:
    return math.inf if text in (_ENDLESS, "inf") else number(text, "s")


def of_the_analysis(hub: Hub, configure: Callable[..., object]) -> dict[str, Control]:
    """These change the stream's settings."""

    def control(
        name: str,
        caption: str,
        offered: tuple[Any, ...],
        write: Callable[[Any], str],
        read: Callable[[str], Any],
        widest: str = "",
    ) -> tuple[str, Control]:
        return name, Control(
            caption,
            declarations(Settings)[name].help,
            lambda: write(getattr(hub.settings, name)),
            lambda text: configure(**{name: read(text)}),
            tuple(map(write, offered)),
            widest,
        )

    time = _write_time, _read_time, "0.001 s"
    percent = (lambda share: f"{100 * share:g}%"), (lambda text: number(text, "%") / 100), "93.75%"
    slope = "{:g} dB/s".format, (lambda text: number(text, "dB/s")), "100 dB/s"
    return dict(
        [
            control("fft_size", "FFT", FFT_SIZES, str, int),
            control("window", "Window", WINDOWS, lambda w: w if w in WINDOWS else "own taps", str),
            control("overlap", "Overlap", (0, 0.25, 0.5, 0.75, 0.875, 0.9375), *percent),
            control("rise", "Rise", _TIMES, *time),
            control("decay", "Decay", (*_TIMES, math.inf), *time),
            control("live_time", "Averaging", _TIMES, *time),
            control("hold_decay", "Hold decay", (0, 1, 3, 10, 30, 100), *slope),
        ]
    )


def of_the_resolution(
    hub: Hub, plots: Plots, units: Units, configure: Callable[..., object]
) -> Control:
    def text() -> str:
        is_closer = plots.shown and plots.shown is plots.main.closer.glance
        return units.width(
            (plots.shown.settings if plots.shown and is_closer else hub.settings).rbw_hz
        )

    def take(text: str) -> None:
        if text.lower() in ("", _AUTO):
            plots.keeps_rbw = False
            return
        wanted, now = units.hertz(number(text)), hub.settings
        if not isinstance(now.window, str):
            raise InputError("the window is given as taps, and those fix the resolution")
        whole = now.replace(window_length=None)
        widths = {size: whole.rbw_hz * whole.fft_size / size for size in FFT_SIZES}
        size = next((size for size, rbw in widths.items() if rbw <= wanted * 1.001), None)
        if size is None:
            finest = units.width(min(widths.values()))
            raise InputError(
                f"the finest RBW over this band is {finest}; with auto, a zoom goes finer"
            )
        configure(fft_size=size, window_length=None)
        plots.keeps_rbw = True

    tip = "Resolution bandwidth. A number chooses the FFT size; with auto, a zoom refines it"
    return Control("RBW", tip, text, take, widest="888.8 kHz")


def of_the_view(
    plots: Plots, navigation: Navigation, units: Units, tell: Callable[[str], None]
) -> dict[str, Control]:
    def width() -> float:
        return float(np.ptp(plots.main.freq_range))

    def centre() -> str:
        middle, glance = sum(plots.main.freq_range) / 2, plots.glance
        # The band's edges lie half a bin to one side of where its centre would put them.
        if glance and plots.edges and math.isclose(width(), np.ptp(plots.edges), rel_tol=1e-6):
            middle = glance.settings.axis.center_freq
        return units.freq(middle, width() / 1000)

    def read_centre(text: str) -> float:
        return mega_if_small(text) if navigation.picks_in_band else units.hertz(number(text))

    def show_time(text: str) -> None:
        text, unit = units.split_time(text)
        if not (seconds := unit * units.seconds(number(text, "s"))) > 0:
            raise InputError("the waterfall's span must be above 0")
        navigation.show_seconds(seconds / plots.time.age_of_second)

    return {
        "centre": Control(
            "Centre",
            "The middle of the view. One outside the band goes to the port freq",
            centre,
            lambda text: tell(navigation.show_centre(read_centre(text))),
            widest="88888.888888 MHz",
        ),
        "span": Control(
            "Span",
            "The width of the view",
            lambda: units.width(width()),
            lambda text: navigation.show_width(units.hertz(number(text))),
            widest="888.8 MHz",
        ),
        "time": Control(
            "Time",
            "The span of the waterfall",
            lambda: units.duration(float(f"{plots.time.span * plots.time.age_of_second:.4g}")),
            show_time,
            widest="888.8 ms",
        ),
    }


def of_the_colours(scale: Scale, wishes: Wishes) -> dict[str, Control]:
    def level(name: str, caption: str, tip: str) -> Control:
        return Control(
            caption,
            tip,
            lambda: f"{getattr(scale, name):.5g} dB",
            lambda text: scale.follow({name: number(text, "dB")}),
            widest="-188.8 dB",
        )

    def waterfall(end: int, caption: str) -> Control:
        def text() -> str:
            own = (scale.waterfall_low, scale.waterfall_high)[end]
            return _AUTO if own is None else f"{own:g} dB"

        def take(text: str) -> None:
            ends = [scale.waterfall_low, scale.waterfall_high]
            ends[end] = None if text.lower() in ("", _AUTO) else number(text, "dB")
            scale.set_waterfall(*ends)

        tip = "The level at that end of the waterfall's colours"
        return Control(caption, tip, text, take, (_AUTO,), "-188.8 dB")

    return {
        "ref_level": level("ref_level", "Ref", "The level at the top"),
        "range_db": level("range_db", "Range", "From the top to the bottom"),
        "colormap": Control(
            "Colours",
            "The colour map",
            lambda: wishes.looks.colormap,
            lambda name: wishes.change(colormap=name),
            COLOUR_MAPS,
        ),
        "intensity": Control(
            "Intensity",
            "Above 1, rare signals take the colours of more frequent ones",
            lambda: f"{wishes.looks.intensity:.3g}",
            lambda text: wishes.change(intensity=number(text)),
            ("0.25", "0.5", "1", "2", "4"),
            "0.888",
        ),
        "waterfall_high": waterfall(1, "Waterfall top"),
        "waterfall_low": waterfall(0, "Waterfall floor"),
    }
