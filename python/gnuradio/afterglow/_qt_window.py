"""What the blocks with a window share."""

import weakref
from typing import Any

import pmt

from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.frontends.qt import application
from gr_afterglow.frontends.qt.widget import SpectrumWidget
from gr_afterglow.live.hub import Hub

from ._base import Block
from ._messages import FREQ


def pop_looks(keywords: dict[str, Any]) -> Looks:
    """Also makes sure of a screen, before any kernel is built for nothing."""
    application()
    return pop_group(Looks, keywords)


def open_window(block: Block, hub: Hub, looks: Looks) -> SpectrumWidget:
    """Also gives the block its output port `freq`."""
    weakref.finalize(block, hub.abandon)
    block.message_port_register_out(FREQ)
    widget = SpectrumWidget(hub, looks)
    # Not through the block: the widget lives for ever, and must not keep the block alive.
    publish = block.gateway.message_port_pub
    widget.plots.frequency_picked.connect(
        lambda hz: publish(FREQ, pmt.cons(FREQ, pmt.from_double(hz)))
    )
    return widget


def address_of_widget(widget: SpectrumWidget) -> int:
    from PyQt5 import sip

    return int(sip.unwrapinstance(widget))
