"""What the blocks with a window share."""

import weakref
from typing import Any

import pmt

from gr_afterglow.frontends.qt import application
from gr_afterglow.frontends.qt.widget import SpectrumWidget
from gr_afterglow.live.hub import Feed

from ._base import Block
from ._messages import FREQ

_KEYWORDS = ("title", "colormap", "waterfall_span", "waterfall_rows", "auto_range")


def take_window_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    """Also makes sure of a screen, before any kernel is built for nothing."""
    application()
    return {name: keywords.pop(name) for name in _KEYWORDS if name in keywords}


class WindowBlock(Block):
    def _open_window(self, feed: Feed, keywords: dict[str, Any]) -> None:
        self._shown = feed
        weakref.finalize(self, setattr, feed, "abandoned", True)
        self.message_port_register_out(FREQ)
        self.widget = SpectrumWidget(feed, **keywords)
        """A QWidget, to show or to put in a layout."""
        publish = self.gateway.message_port_pub  # Not through self, which the widget must not hold.
        self.widget.plots.frequency_picked.connect(
            lambda hz: publish(FREQ, pmt.cons(FREQ, pmt.from_double(hz)))
        )

    def pyqwidget(self) -> int:
        """The widget's address, for `sip.wrapinstance`."""
        from PyQt5 import sip

        return int(sip.unwrapinstance(self.widget))

    qwidget = pyqwidget

    def _fail(self, error: Exception) -> None:
        super()._fail(error)
        self._shown.error = str(self.error)
