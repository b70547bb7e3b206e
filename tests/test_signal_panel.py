"""The detector in the real window."""

import numpy as np
import pytest

from support import noise, tone

pytestmark = pytest.mark.debian_tools


def two_bursts():
    samples = noise(100_000, -70)
    samples[20_000:35_000] += tone(15_000, 0.25, -30)
    samples[60_000:80_000] += tone(20_000, -0.125, -50)
    return samples


def rows_of(panel):
    return [panel.signals.item(row).text() for row in range(panel.signals.count())]


def test_signals_are_boxed_and_listed_and_a_click_goes_there(window):
    screen = window(two_bursts(), fft_size=256, waterfall_span=1)
    panel, waterfall = screen.widget.signal_panel, screen.plots.main.waterfall
    screen.do("key", "f")
    screen.until(lambda: len(rows_of(panel)) == 2)
    screen.settle()
    assert "99.9875" in rows_of(panel)[0] and "-50.0 dB" in rows_of(panel)[0]
    pixels = screen.pixels(waterfall)
    is_outline = (pixels.min(axis=2) > 170) & (np.ptp(pixels, axis=2) < 40)
    height, width = is_outline.shape
    for across, top, bottom in ((0.75, 0.65, 0.8), (0.375, 0.2, 0.4)):
        column = is_outline[:, round(across * width) - 12 : round(across * width) + 12]
        rows = np.flatnonzero(column.any(axis=1)) / height
        assert (rows[0], rows[-1]) == pytest.approx((top, bottom), abs=0.02)

    place = panel.signals.viewport().mapToGlobal(
        panel.signals.visualItemRect(panel.signals.item(1)).center()
    )
    screen.do("mousemove", place.x(), place.y(), "click", 1)
    screen.settle()
    time = screen.plots.time
    assert np.mean(screen.plots.main.freq_range) == pytest.approx(100.025e6, abs=200)
    assert (time.end - time.span, time.end) == pytest.approx((0.05, 0.5), abs=0.02)

    screen.do("key", "f")
    screen.settle()
    assert not panel.isVisible() and not panel.boxes[screen.plots.main].boxes


def test_a_running_stream_is_searched_as_it_comes(window):
    screen = window(two_bursts(), live=True, fft_size=256, show_signals=True)
    panel = screen.widget.signal_panel
    screen.until(lambda: len(rows_of(panel)) >= 5)
    assert all("100.025" in row or "99.9875" in row for row in rows_of(panel))
    screen.type(panel.fields["snr_db"], "50")
    screen.until(lambda: rows_of(panel) and all("100.025" in row for row in rows_of(panel)))


def test_it_says_when_there_are_no_samples_to_search(window):
    screen = window(two_bursts(), replay_bytes=0, show_signals=True)
    screen.until(lambda: "not searched" in screen.widget.signal_panel.state.text())
