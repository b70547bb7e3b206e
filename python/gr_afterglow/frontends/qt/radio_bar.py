"""The row that drives a radio."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PyQt5 import QtWidgets

from gr_afterglow.core.settings.radio import AUTOMATIC
from gr_afterglow.core.units import engineering, printable
from gr_afterglow.live.commands import Tune
from gr_afterglow.live.status import RadioStatus
from gr_afterglow.results import style

from .controls import mega_if_small, number
from .fields import Control, Field
from .look import button, label, row

if TYPE_CHECKING:
    from .widget import SpectrumWidget

_RATES = (250e3, 1.024e6, 2.048e6, 2.4e6, 3.2e6, 8e6, 10e6, 20e6)
_GAINS = (AUTOMATIC, *range(0, 60, 10))


def _write_gain(gain: Any) -> str:
    return "as it was" if gain is None else gain if gain == AUTOMATIC else f"{gain:g} dB"


def _read_gain(text: str) -> float | str:
    return AUTOMATIC if text.lower() == AUTOMATIC else number(text, "dB")


class RadioBar(QtWidgets.QWidget):
    """It has a control for each value that the status has."""

    def __init__(self, widget: "SpectrumWidget", status: RadioStatus) -> None:
        super().__init__()
        self._widget, self._status = widget, status
        controls = self._controls()
        self.fields = {
            n: Field(c, widget.guarded) for n, c in controls.items() if n in status.values
        }
        self.dc_button = button(
            "Remove DC", "Takes out the spike at the centre", lambda _: None, True
        )
        self.dc_button.clicked.connect(lambda wanted: self.tune(remove_dc=wanted))
        self.alarm = label(elastic=True)
        self.alarm.setStyleSheet(f"color: {style.ALARM}; font-weight: bold")
        self.setLayout(row(*self.fields.values(), self.dc_button, self.alarm))
        self.layout().setStretchFactor(self.alarm, 1)
        self.dc_button.setVisible("remove_dc" in status.values)
        self._tuning: Any = None

    def _controls(self) -> dict[str, Control]:
        def control(
            name: str,
            caption: str,
            tip: str,
            write: Callable[[Any], str],
            read: Callable[[str], Any],
            offered: tuple[Any, ...],
            widest: str,
        ) -> tuple[str, Control]:
            return name, Control(
                caption,
                tip,
                lambda: write(self._status.values[name]),
                lambda text: self.tune(**{name: read(text)}),
                tuple(map(write, offered)),
                widest,
            )

        hertz = partial(engineering, unit="Hz", digits=10), mega_if_small, (), "88888.888888 MHz"
        rate = partial(engineering, unit="S/s", digits=7), mega_if_small, _RATES, "88.888 MS/s"
        gain = _write_gain, _read_gain, _GAINS, "as it was"
        return dict(
            [
                control("center_freq", "Tune", "Or double-click, or drag the whole band", *hertz),
                control("samp_rate", "Rate", "The radio's sample rate", *rate),
                control("gain", "Gain", "In dB, or auto", *gain),
            ]
        )

    def tune(self, **changes: Any) -> None:
        self._tuning = self._widget.send(Tune(changes))

    def refresh(self, status: RadioStatus) -> None:
        self._status = status
        for field in self.fields.values():
            field.refresh()
        if self._tuning is None or self._tuning.done():
            self.dc_button.setChecked(bool(status.values.get("remove_dc")))
        alarm = ""
        if status.outage:
            alarm = f"Connecting again: {status.outage}"
        elif status.clipped:
            alarm = f"CLIPPING: {status.clipped:.2%} of the values; lower the gain"
        self.alarm.setText(printable(alarm))
