"""The real window under Xvfb, driven with real keys and a real mouse, and judged by its pixels."""

import gc
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from screen import Window, pulses, two_tones
from support import noise, run_python, tone

pytestmark = pytest.mark.debian_tools


@pytest.mark.parametrize("size", [1024, 32768])
def test_a_tones_pixel_sits_at_its_frequency_and_level(window, size):
    shown = window(two_tones(), fft_size=size)
    for traces in ("on", "off"):
        picture = shown.brightness(shown.plots.main.spectrum)[3:, 3:]
        row, column = np.argwhere(picture > 200)[0] + 3
        height, width = np.add(picture.shape, 3)
        assert (column, row) == (
            pytest.approx(0.75 * width, abs=3),
            pytest.approx(0.25 * height, abs=3),
        ), traces
        shown.do("key", "1", "2", "3")


def test_the_axes_labels_stand_out_from_the_background(window):
    shown = window(two_tones())
    for axis in (shown.plots.main.freq_axis, shown.plots.main.level_axis):
        assert shown.brightness(axis).max() > 350


def test_twenty_short_bursts_give_twenty_marks(window):
    starts = 45000 * np.arange(20) + np.random.default_rng(0).integers(2000, 25000, 20)
    marks = window(pulses(920_000, starts, 400), overlap=0.75, waterfall_span=10).marks(0.75)
    np.testing.assert_allclose(marks * 10, (920_000 - starts[::-1]) / 1e5, atol=0.08)


@pytest.mark.parametrize("spectra_per_frame", [1, 7, 30])
def test_pulses_a_second_apart_read_so_at_any_frame_rate(window, spectra_per_frame):
    shown = window(
        pulses(700_000, range(50_000, 700_000, 100_000), 1500),
        spectra_per_frame=spectra_per_frame,
        waterfall_span=10,
    )
    gaps = np.diff(shown.marks(0.75)) * 10
    assert len(gaps) == 6 and abs(gaps - 1).max() < 0.06


def test_rows_keep_their_time_and_frequency_across_a_gap_and_a_retune(window):
    from flowgraph import tag

    tags = [
        tag(0, "rx_time", 1e9),
        tag(100_000, "rx_time", 1e9 + 5),
        tag(100_000, "rx_freq", 1e8 + 4e4),
    ]
    shown = window(pulses(200_000, [50_000, 150_000], 3000), tags, waterfall_span=10)
    np.testing.assert_allclose([*shown.marks(0.75), *shown.marks(0.35)], [0.05, 0.55], atol=0.01)
    shown.do("mousemove", *shown.at(0.35, 0.52, shown.plots.main.waterfall))
    assert "100.025" in shown.lines.readout.text() or "100.024" in shown.lines.readout.text()
    assert "01:46:40." in shown.lines.readout.text()


def test_one_hit_in_a_million_is_visible(window):
    samples = np.zeros(1_000_063, np.complex64)
    samples[-1] = 0.1  # Only the last spectrum holds it, at -56 dB in every bin.
    shown = window(samples, samp_rate=3e7, fft_size=64, overlap=0.99, window="rectangular")
    shown.do("key", "1", "2", "3")
    picture = shown.brightness(shown.plots.main.spectrum)
    rows = np.flatnonzero(np.median(picture[3:-8], axis=1) > 130) + 3
    assert len(rows) and abs(rows / len(picture) * 120 - 56.1).max() < 1


def test_stale_tags_and_gaps_are_shown(window):
    from flowgraph import tag

    tags = [tag(at, *each) for at in (0, 50_000) for each in (("rx_rate", 1e6), ("rx_freq", 2e8))]
    shown = window(two_tones(), tags)
    shown.until(lambda: "1 gap (length unknown)" in shown.lines.status.text())
    assert shown.lines.remark.isVisible()
    assert all(part in shown.lines.remark.text() for part in ("100 kS/s", "1 MS/s", "follow_tags"))


def test_a_double_click_leaves_no_ghost_of_the_old_station(window):
    shown = window(tone(1024, 0.25, -30), live=True)
    shown.do("mousemove", *shown.at(0.75, 0.1), "click", "--repeat", 2, "--delay", 40, 1)
    shown.until(shown.messages.num_messages)
    shown.sink.set_center_freq(1e8 + 25e3)  # As GRC does, for the radio and the sink alike.
    shown.source.set_data(tone(1024, 0, -30).view(np.uint8).tolist())
    shown.until(lambda: shown.sink.snapshot().hold_db[512] > -31)
    assert shown.sink.snapshot().hold_db[768] < -100 and shown.sink.settling_samples >= 50_000


def test_markers_the_double_click_and_the_band(window):
    import pmt

    def assert_reads(reading, hz, db):
        assert reading == (pytest.approx(hz, abs=2), pytest.approx(db, abs=0.02))

    # Half a bin and a quarter off the middle, where the highest bins read 0.8 and 0.2 dB low.
    strong_hz, weak_hz = 1e5 * (256.5 / 1024), 1e5 * (-128.25 / 1024)
    tones = tone(102400, strong_hz / 1e5, -30) + tone(102400, weak_hz / 1e5, -50)
    shown = window(tones + noise(102400, -100), live=True)
    shown.do("mousemove", *shown.at(0.756, 0.1), "click", 1)
    assert "100.025" in shown.lines.readout.text() and " dBFS" in shown.lines.readout.text()
    shown.do("mousemove", *shown.at(0.37, 0.1), "keydown", "shift", "click", 1, "keyup", "shift")
    strong, weak = (each.reading for each in shown.plots.markers.all)
    assert_reads(strong, 1e8 + strong_hz, -30)
    assert_reads(weak, 1e8 + weak_hz, -50)
    shown.do("key", "c", "m", "n")
    assert_reads(*(each.reading for each in shown.plots.markers.all), 1e8 + weak_hz, -50)

    shown.do("mousemove", *shown.at(0.2, 0.2), "click", "--repeat", 2, "--delay", 60, 1)
    shown.until(shown.messages.num_messages)
    assert pmt.to_python(shown.messages.get_message(0)) == ("freq", pytest.approx(99.97e6, abs=200))
    assert_reads(*(each.reading for each in shown.plots.markers.all), 1e8 + weak_hz, -50)
    shown.drag(shown.at(0.7, 0.1), shown.at(0.8, 0.1), button=3)
    assert shown.plots.band.power_db == pytest.approx(-30, abs=0.05)


def test_keys_wheel_and_drag(window, tmp_path):
    shown = window(two_tones(), live=True, waterfall_span=1)
    plots, main = shown.plots, shown.plots.main
    shown.do("key", "Up", "Up", "Down", "Left")
    shown.until(lambda: main.spectrum.viewRange()[1] == [-112, -12])
    shown.do("key", "o")
    shown.until(lambda: main.spectrum.viewRange()[1][1] == -20)

    shown.do("mousemove", *shown.at(0.75, 0.2), "click", "--repeat", 4, 4)
    low, high = main.freq_range
    assert high - low < 5e4 and low + 0.75 * (high - low) == pytest.approx(100.025e6, abs=300)
    shown.drag(shown.at(0.3, 0.1), shown.at(0.5, 0.1))
    assert main.freq_range[0] == pytest.approx(low - 0.2 * (high - low), abs=(high - low) / 50)
    assert main.waterfall.viewRange()[0] == pytest.approx(main.freq_range, abs=50)

    shown.do("key", "Home", "z", "s", "s", "w", *["d"] * 20)
    assert plots.zoom.freq_range == pytest.approx((100.02e6, 100.03e6), abs=100)
    zoomed = shown.brightness(plots.zoom.waterfall)[2]
    assert zoomed.argmax() == pytest.approx(len(zoomed) / 2, abs=6)
    height = main.spectrum.height()
    shown.do("key", "z", "e", "e", "question", "h")
    assert main.spectrum.height() < height - 30 and shown.widget.help.isVisible()

    shown.do("key", "question", "space")
    frozen, taken = shown.brightness(main.waterfall), shown.sink._hub.processed
    shown.until(lambda: shown.sink._hub.processed > taken + 50_000)
    assert np.array_equal(shown.brightness(main.waterfall), frozen)
    shown.do("mousemove", 1390, 890, "key", "plus", "plus", "plus", "Next")
    assert main.waterfall.viewRange()[1] == pytest.approx([-0.1875, -0.0625])
    shown.do("key", "BackSpace")
    shown.widget.export_csv(tmp_path / "t.csv")
    traces = np.genfromtxt(tmp_path / "t.csv", delimiter=",", names=True)
    assert traces["freq_hz"][traces["hold_db"].argmax()] == 100.025e6


def test_drawing_dragging_and_learning_a_mask(window):
    samples = pulses(51200, [20000], 3000) + tone(51200, -0.125, -50)
    shown = window(samples, live=True)
    panel = shown.widget.trigger_panel
    shown.do("key", "t")
    shown.press(panel.draw_button)
    shown.drag(shown.at(0.6, 0.25), shown.at(0.9, 0.25))
    shown.until(panel.events.count)
    assert shown.sink.mask_db[[100, 768]] == pytest.approx([0, -30], abs=0.5)
    assert "100.025" in panel.events.item(0).text()
    shown.until(lambda: len(shown.plots.main.event_marks.data))
    shown.press(panel.draw_button)
    shown.drag(shown.at(0.7, 0.25), shown.at(0.7, 0.5))
    assert shown.sink.mask_db[768] == pytest.approx(-60, abs=1)
    shown.press(panel.arm_button)
    assert not shown.sink.armed
    shown.press(panel.learn_button)
    shown.until(lambda: shown.sink.mask_db is not None)
    assert shown.sink.mask_db[384] == pytest.approx(-43, abs=1)  # With the pulses' splatter.


def test_changes_while_it_runs_and_gr_fosphors_calls(window):
    from gnuradio import fft
    from PyQt5 import QtWidgets, sip

    first, second = (window(two_tones(), live=True, samp_rate=1e6) for _ in range(2))
    for size in (32768, 1024):
        second.widget.toolbar.fields["fft_size"].box.activated[str].emit(str(size))
        second.until(
            lambda size=size: (
                second.plots.glance.settings.fft_size == size and second.plots.glance.traces.spectra
            )
        )
    sink = first.sink
    assert sip.wrapinstance(sink.pyqwidget(), QtWidgets.QWidget) is sink.widget
    assert sink.set_fft_window(fft.window.WIN_KAISER) and sink.set_frequency_range(5e6, 2e6)
    first.until(lambda: first.plots.main.freq_range == pytest.approx((4e6, 6e6), abs=2e3))
    first.widget.toolbar.settings_button.click()
    assert first.widget.toolbar.panel_fields["window"].box.currentText() == "kaiser"
    first.widget.toolbar.panel.close()


def test_grcs_order_of_setters_ends_at_the_new_size_with_its_taps_and_mask(window):
    shown = window(two_tones(), live=True, window=np.hanning(1024), mask_db=[0] * 1024)
    sink = shown.sink
    for size, order in ((2048, 1), (512, 1), (1024, -1), (512, -1)):
        values = {"fft_size": size, "window": np.hanning(size), "mask": -np.arange(size) / size}
        assert [getattr(sink, f"set_{name}")(values[name]) for name in list(values)[::order]][-1]
        shown.until(lambda mask=values["mask"]: np.array_equal(sink.mask_db, mask))
        assert (sink.settings.fft_size, sink.settings.window) == (size, tuple(np.hanning(size)))
        assert len(sink.mask_db) == size and not sink._hub.status.notice
    assert sink.set_fft_size(2048) and sink.configure(fft_size=1024)
    shown.wait(0.3)
    assert sink.settings.fft_size == 1024


def test_a_zoom_is_set_in_the_background_in_either_order(window):
    shown = window(two_tones(), live=True, fft_size=64, zoom_center=1e8, zoom_span=9e4)
    assert shown.sink.set_zoom_span(2e3) and shown.sink.set_zoom_center(100.025e6)
    shown.until(lambda: abs(shown.plots.glance.traces.live_db[32] + 30) < 0.1)
    assert shown.plots.glance.settings.freq_hz[32] == 100.025e6


def test_shedding_leaves_a_long_window_time_to_fill(window):
    settings = {"samp_rate": 1e8, "fft_size": 2**16, "pfb_taps": 4, "overlap": 0.99}
    shown = window(two_tones(), live="unthrottled", drop=True, buffer_items=2**16, **settings)
    shown.until(lambda: shown.sink.dropped and shown.sink._hub.processed > 2**21)
    fed = shown.sink._hub.processed
    assert shown.sink.snapshot().spectra > fed / 3 / shown.sink.settings.hop


@pytest.mark.parametrize("drop", [False, True])
def test_overload_is_dropped_only_when_asked(window, drop):
    shown = window(
        two_tones(), live="unthrottled", samp_rate=1e8, overlap=0.99, drop=drop, buffer_items=2**19
    )
    shown.until(lambda: shown.sink._hub.processed > 2**20)
    shown.wait(0.5)
    assert (shown.sink.dropped > 0) == drop == (" 0 dropped" not in shown.lines.status.text())


def test_a_device_error_shows(window, monkeypatch):
    from gr_afterglow.opencl.device import cl

    def lost(*_, **__):
        raise cl.RuntimeError("DEVICE_NOT_AVAILABLE <b>")

    shown = window(two_tones(), live=True)
    monkeypatch.setattr(cl, "enqueue_copy", lost)
    shown.until(lambda: shown.sink.error and "DEVICE_NOT_AVAILABLE <b>" in shown.lines.alarm.text())
    assert shown.lines.alarm.isVisible()
    shown.sink.error = None


def test_a_forgotten_sink_frees_its_engine_whichever_thread_collects_it(app, window):
    forgotten, watching = Window(app, two_tones()), window(two_tones())
    engine = weakref.ref(forgotten.sink._engine)
    forgotten.close()
    del forgotten

    def collected():
        with ThreadPoolExecutor(1) as elsewhere:
            elsewhere.submit(gc.collect)
        return engine() is None

    watching.until(collected)


def test_view_saves_a_screenshot_of_a_file_and_of_a_pipe(display, tmp_path):
    import matplotlib.image

    raw = two_tones().tobytes()
    (tmp_path / "r.cf32").write_bytes(raw)
    for source in (tmp_path / "r.cf32", "-"):
        flags = ["--format", "cf32", "--rate", "20k", "--screenshot", tmp_path / "s.png"]
        done = run_python("-m", "gr_afterglow", "view", source, *flags, env=display, input=raw)
        assert done.returncode == 0, done.stderr
        row = matplotlib.image.imread(tmp_path / "s.png")[500, 70:1200, :3].sum(axis=1)
        assert row.argmax() == pytest.approx(0.75 * 1138, abs=12)


def test_without_qt_the_data_blocks_work_and_the_sink_says_what_is_missing():
    code = """
import sys
sys.modules["PyQt5"] = None
from gnuradio import afterglow
print(afterglow.analyzer(1e6).settings.fft_size)
afterglow.qt_sink(1e6)
"""
    done = run_python("-c", code)
    assert done.stdout.strip() == "1024" and "python3-pyqt5" in done.stderr.splitlines()[-1]
