"""What the blocks with a window share."""

import weakref
from functools import partial
from typing import Any

import pmt

from gr_afterglow.core.errors import AfterglowError
from gr_afterglow.core.settings.declaring import pop_group, pop_keywords
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.engine.sweep.engine import SweepEngine
from gr_afterglow.frontends.qt import application, own_thread
from gr_afterglow.frontends.qt.sweep_window import SweepWindow
from gr_afterglow.frontends.qt.widget import SpectrumWidget
from gr_afterglow.live.hub import Hub
from gr_afterglow.live.sweep_stop import SweepHubs

from ._base import Block
from ._messages import FREQ
from ._setters import Apply, Changes


def pop_looks(keywords: dict[str, Any]) -> Looks:
    """Also makes sure of a screen, before any kernel is built for nothing."""
    looks = pop_group(Looks, keywords)
    if looks.own_window:
        own_thread.start_unless_running()
    application()
    return looks


def open_window(block: Block, hub: Hub, looks: Looks) -> SpectrumWidget:
    """Also gives the block its output port `freq`."""
    weakref.finalize(block, hub.abandon)
    block.message_port_register_out(FREQ)
    # Not through the block: the widget can outlive it, and must not keep it alive.
    publish = block.gateway.message_port_pub

    def opened() -> SpectrumWidget:
        widget = SpectrumWidget(hub, looks)
        widget.plots.frequency_picked.connect(
            lambda hz: publish(FREQ, pmt.cons(FREQ, pmt.from_double(hz)))
        )
        if looks.own_window:
            widget.show_by_itself()
        return widget

    return own_thread.on_qt_thread(opened)


def open_sweep_window(
    block: Block, engine: SweepEngine, statistic: str, looks: Looks
) -> tuple[SweepWindow, SweepHubs]:
    hubs = SweepHubs(engine, statistic)
    weakref.finalize(block, hubs.abandon)

    def opened() -> SweepWindow:
        window = SweepWindow(hubs, looks)
        if looks.own_window:
            window.show()
        return window

    return own_thread.on_qt_thread(opened), hubs


def changes_with_looks(
    log: Any,
    widget: SpectrumWidget,
    hub: Hub,
    apply: Apply | None = None,
    apply_setters: Apply | None = None,
) -> Changes:
    """The looks go to the window and the rest to `apply`. The window shows a refusal."""
    refused: set[str] = set()

    def attempt(apply_others: Apply | None, changes: dict[str, Any]) -> None:
        others = dict(changes)
        try:
            take_looks = widget.wishes.checked(pop_keywords(Looks, others))
            if others and apply_others:
                apply_others(others)
        except AfterglowError as error:
            refused.update(changes)
            hub.notice = f"refused: {error}"
            raise
        take_looks()
        widget.scale.follow(others)
        if refused & set(changes):  # GRC's other callbacks must not wipe the notice at once.
            refused.clear()
            hub.notice = ""
        hub.touch()

    return Changes(log, partial(attempt, apply), partial(attempt, apply_setters))


def address_of_widget(widget: SpectrumWidget) -> int:
    from PyQt5 import sip

    return int(sip.unwrapinstance(widget))
