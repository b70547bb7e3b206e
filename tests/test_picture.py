"""What the real window draws: time, closer looks, colours, and its text at any size."""

import itertools
import json

import numpy as np
import pytest

from gr_afterglow import open_recording
from screen import Screen, pulses, two_tones
from support import WMBUS, noise, tone

pytestmark = pytest.mark.debian_tools

NO_TRACES = ("key", "1", "2", "3")


def level_of_top(shown, across):
    """Of the highest thing drawn there in the spectrum, other than the grid."""
    picture = shown.brightness(shown.plots.main.spectrum)
    column = round(across * picture.shape[1])
    picture[: 24 if shown.notes() else 2] = 0
    row = np.flatnonzero(picture[:, column - 2 : column + 3].max(axis=1) > 190)[0]
    bottom, top = shown.plots.main.spectrum.viewRange()[1]
    return top - (top - bottom) * row / len(picture)


# Time


def test_at_the_defaults_60_ms_on_and_40_off_shows_as_that(window):
    shown = window(pulses(100_000, [0], 60_000), live=True, samp_rate=1e6)
    shown.until(lambda: shown.plots.time.now > 1.5)
    runs = shown.runs(0.75)[1:-1]
    assert len(runs) >= 8
    assert np.diff(runs).ravel() == pytest.approx(0.06, abs=0.008)
    assert np.diff(runs[:, 0]) == pytest.approx(0.1, abs=0.005)
    assert shown.plots.main.waterfall.height() >= shown.widget.height() / 2


def test_rows_get_finer_down_to_one_spectrum_while_it_runs(window):
    shown = window(pulses(4096, [0], 1024), live=True, samp_rate=1e6, fft_size=256)
    shown.do("key", *["plus"] * 5)
    shown.wait(0.5)
    assert np.diff(shown.marks(0.75)[1:-1]) / 32 == pytest.approx(0.004096, abs=2e-4)
    assert len(shown.marks(0.75)) >= 7 and not shown.notes()


def test_a_stream_far_slower_than_its_rate_fills_the_window(window):
    shown = window(pulses(100_000, [0], 60_000), live=1e6, samp_rate=7.25e9, waterfall_span=2)
    shown.until(lambda: "far slower than 7.25 GS/s" in shown.lines.remark.text())
    shown.until(lambda: len(shown.runs(0.75)) > 15)
    shown.do(*NO_TRACES)
    assert level_of_top(shown, 0.75) == pytest.approx(-10, abs=1.5)


# A closer look


def test_a_zoom_shows_the_symbols_of_a_7_ms_burst_and_saves_them(window, tmp_path):
    bits = np.random.default_rng(3).integers(0, 2, 35)
    samples = noise(1_200_000, -70)
    cycles = np.cumsum(np.where(bits, 0.05, -0.05).repeat(480))
    samples[600_000:616_800] += 0.1 * np.exp(2j * np.pi * cycles)
    shown = window(samples, samp_rate=2.4e6)
    waterfall, time = shown.plots.main.waterfall, shown.plots.time
    assert len(shown.runs(0.55)) == 1

    shown.drag(shown.at(0.4, 0.236, waterfall), shown.at(0.6, 0.257, waterfall), button=3)
    begin, end = shown.plots.selection.area[0]
    shown.widget.save_sigmf(tmp_path / "burst").result()
    with open_recording(tmp_path / "burst.sigmf-meta") as saved:
        first, last = round(begin * 2.4e6), round(end * 2.4e6)
        assert np.array_equal(saved.read(0, saved.samples), samples[first:last])
    shown.until(lambda: f"aved {last - first:,} samples" in shown.lines.remark.text())

    shown.do("key", "Return")
    shown.settle()
    shown.do("mousemove", *shown.at(0.5, 0.5, waterfall), "key", "plus", "mousemove", 1390, 890)
    shown.settle()
    picture = shown.brightness(waterfall)
    middles = 0.25 + (np.arange(35) + 0.5) * 2e-4
    rows = ((time.end - middles) / time.span * len(picture)).astype(int)
    assert rows.min() >= 0 and rows.max() < len(picture)
    half = picture.shape[1] // 2
    assert np.array_equal(picture[rows, half:].sum(axis=1) > picture[rows, :half].sum(axis=1), bits)


def test_the_two_tones_of_a_real_burst_come_apart(window, recordings):
    with open_recording(recordings / WMBUS, samp_rate=2.4e6) as recording:
        shown = window(recording.read_complex(), samp_rate=2.4e6, center_freq=868.625e6)
    fields = shown.widget.toolbar.fields
    shown.type(fields["time"], "0.4 ms")
    shown.widget.navigation.show_moment(74_200 / 2.4e6)
    shown.settle()
    # The preamble alternates at 100 kchip/s, so the strongest column swings 20 times.
    column = shown.pixels(shown.plots.main.waterfall)[:, :, 0]
    middle = (column[:, 600:790] * np.arange(190)).sum(axis=1) / column[:, 600:790].sum(axis=1)
    swings = abs(np.fft.rfft(middle - middle.mean()))
    assert swings.argmax() == 20


def test_the_spectrum_and_the_power_follow_the_time_shown(window):
    samples = noise(400_000, -70)
    samples[:150_000] += tone(150_000, 0.25, -20)
    samples[250_000:] += tone(150_000, -0.25, -40)
    shown = window(samples, waterfall_span=1)
    assert level_of_top(shown, 0.25) == pytest.approx(-40, abs=1.5)
    shown.do("key", *["Next"] * 4, "p")
    shown.settle()
    assert level_of_top(shown, 0.75) == pytest.approx(-20, abs=1.5)
    assert level_of_top(shown, 0.25) < -75 and "time shown" in shown.notes()
    view = shown.plots.power.view
    line, (bottom, top) = shown.pixels(view)[:-2, :, 1].argmax(axis=0), view.viewRange()[1]
    drawn = top - (top - bottom) * line / view.height()
    assert drawn[[300, 500, 640, 1000]] == pytest.approx([-20, -20, -70, -70], abs=2.5)


def test_where_the_samples_are_gone_it_says_so_and_shows_the_rows_max(window):
    samples = noise(400_000, -70)
    samples[:150_000] += tone(150_000, 0.25, -20)
    shown = window(samples, replay_bytes=2**19, waterfall_span=1)
    shown.do("key", *["Next"] * 5)
    shown.settle()
    assert "not kept" in shown.notes()
    assert level_of_top(shown, 0.75) == pytest.approx(-20, abs=1.5)


def test_a_deep_zoom_parts_close_tones_and_the_trigger_still_watches_the_whole_band(window):
    count = 200_000
    samples = noise(count, -80) + tone(count, 0.1, -30) + tone(count, 0.1003, -30)
    samples[50_000:52_000] += tone(2000, -0.4, 0)
    shown = window(samples, live=True, mask_db=-6)
    shown.do("key", "t", "1", "2")
    shown.type(shown.widget.toolbar.fields["span"], "600")
    shown.type(shown.widget.toolbar.fields["centre"], "100.010015M")
    shown.until(lambda: "Zoomed" in shown.notes())
    events = shown.widget.trigger_panel.events
    before = events.count()
    shown.until(lambda: events.count() > before)
    assert "99.9" in events.item(0).text() and shown.sink.settings.zoom_span is None
    for across in (0.475, 0.525):
        assert level_of_top(shown, across) == pytest.approx(-30, abs=1.5)
    assert level_of_top(shown, 0.5) < -45


def test_view_redraws_a_paused_seek_and_a_new_size_and_opens_another_file(
    app, cli, tmp_path, monkeypatch
):
    from PyQt5 import QtWidgets

    from gr_afterglow.frontends.cli import view

    samples = noise(1_000_000, -70) + np.concatenate([tone(500_000, f, -20) for f in (0.25, -0.25)])
    samples[700_000:703_000] += tone(3000, 0.1, -20)
    samples.tofile(tmp_path / "a_100ksps.cf32")
    two_tones().tofile(tmp_path / "b_200ksps.cf32")
    windows = []

    def choose(path):
        monkeypatch.setattr(QtWidgets.QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))

    def use(app, widget, finished):
        windows.append(widget)
        shown = Screen(app, widget)
        shown.until(lambda: shown.plots.glance and shown.plots.glance.traces.spectra)
        if len(windows) == 2:
            assert widget.title.text() == "b_200ksps.cf32"
            assert shown.plots.glance.settings.samp_rate == 2e5
            return
        shown.focus()
        shown.do("key", "space")
        slider = widget.findChild(QtWidgets.QSlider)
        place = slider.mapToGlobal(slider.rect().topLeft())
        shown.do("mousemove", place.x() + round(0.75 * slider.width()), place.y() + 5, "click", 1)
        for size in (1024, 256):
            widget.toolbar.fields["fft_size"].take(str(size))
            shown.until(
                lambda size=size: (
                    shown.plots.shown.settings.rbw_hz == pytest.approx(200_400 / size, rel=0.01)
                )
            )
            shown.settle()
            ((top, bottom),) = shown.runs(0.6) * shown.plots.time.span
            assert (top, bottom) == pytest.approx((0.47, 0.5), abs=0.02)
            assert not len(shown.runs(0.75)) and len(shown.runs(0.25)) == 1
        choose(tmp_path / "absent.cf32")
        shown.do("key", "ctrl+o")
        assert "absent.cf32" in shown.lines.alarm.text() and widget.isVisible()
        choose(tmp_path / "b_200ksps.cf32")
        shown.do("key", "ctrl+o")

    monkeypatch.setattr(view, "run_window", use)
    assert cli("view", tmp_path / "a_100ksps.cf32").status == 0
    assert len(windows) == 2
    windows[1].close()


def test_the_power_pane_and_a_new_resolution_leave_the_waterfall_full(window):
    shown = window(two_tones(), live=True, replay_bytes=2**18, waterfall_span=1)
    shown.until(lambda: shown.plots.time.now > 1.2)
    shown.do("key", "p")
    shown.until(lambda: len(shown.plots.main.closer.power))
    assert shown.runs(0.75) == pytest.approx(np.array([[0, 1]]), abs=0.01)
    shown.type(shown.widget.toolbar.fields["time"], "0.2")
    shown.do("key", "space")
    shown.type(shown.widget.toolbar.fields["rbw"], "800")
    shown.until(lambda: "RBW 783 Hz" in shown.notes())


def test_a_refused_setter_does_not_keep_the_histogram_from_following_the_view(window):
    shown = window(two_tones(), live=True, ref_level=-50)
    assert not shown.sink.set_overlap(2)
    shown.type(shown.widget.toolbar.fields["ref_level"], "0")
    shown.do(*NO_TRACES)
    shown.until(lambda: abs(level_of_top(shown, 0.75) + 30) < 1.5)
    assert "overlap must be" in shown.lines.alarm.text()


# Looking changes nothing


def test_the_keys_for_the_scale_keep_the_picture_of_a_finished_recording(window):
    shown = window(two_tones())
    shown.do(*NO_TRACES)
    first, spectra = shown.pixels(shown.plots.main.spectrum), shown.sink.snapshot().spectra
    for key in ("Up", "Left", "o"):
        shown.do("key", key)
        assert level_of_top(shown, 0.375) == pytest.approx(-50, abs=1.5), key
    for name, text in (("ref_level", "0"), ("range_db", "120 dB")):
        shown.type(shown.widget.toolbar.fields[name], text)
    shown.settle()
    assert np.array_equal(shown.pixels(shown.plots.main.spectrum), first)
    assert shown.sink.snapshot().spectra == spectra


def test_a_burst_stays_through_new_scales_and_doppler_tracking(window):
    shown = window(two_tones(), live=True, decay=float("inf"))
    shown.source.set_data(noise(102400, -70).view(np.uint8).tolist())
    shown.until(lambda: shown.plots.glance.traces.live_db.max() < -80)
    shown.do(*NO_TRACES, "key", "Down", "Right")
    for step in range(1, 6):
        assert shown.sink.set_center_freq(1e8 + 20 * step) and shown.sink.set_ref_level(-step)
        shown.wait(0.15)
        assert level_of_top(shown, 0.75) == pytest.approx(-30, abs=2)
    assert shown.sink.settling_samples == 0


# Colours


def test_one_burst_of_600_us_is_a_connected_line_as_bright_as_the_noise(window):
    samples = noise(500_000, -70)
    samples[400_000:400_600] += tone(600, 0.25, -10) * np.hanning(600).astype("f4")
    shown = window(samples, samp_rate=1e6)
    shown.do(*NO_TRACES)
    picture = shown.pixels(shown.plots.main.spectrum)
    height, width = picture.shape[:2]
    sides = picture[round(height * 0.2) : round(height * 0.65), width * 3 // 4 - 25 :][:, :50]
    for side in (sides[:, :25], sides[:, 25:]):
        assert side.max(axis=(1, 2)).min() > 200  # In every row of pixels.
    burst = sides[0, sides[0].sum(axis=1).argmax()]
    floor = np.median(picture[round(height * 97.5 / 120)], axis=0)
    assert burst.sum() > 0.8 * floor.sum() and burst.argmax() == 2 and floor.argmax() == 0

    shown.do("key", *["i"] * 4)
    brighter = shown.pixels(shown.plots.main.spectrum)[round(height * 0.2), width * 3 // 4 - 25 :]
    assert brighter[:50, 0].max() > burst[0] + 80


def test_the_live_trace_lies_on_top_and_the_waterfall_has_its_own_levels(window):
    shown = window(tone(102400, 0.25, -30) + np.tile(noise(512, -60), 200))
    picture = shown.pixels(shown.plots.main.spectrum)
    assert ((picture > 235).all(axis=2).any(axis=0)).mean() > 0.7  # White, though all coincide.
    assert len(shown.runs(0.75)) == 1
    shown.press(shown.widget.toolbar.settings_button)
    fields = shown.widget.toolbar.panel_fields
    for name, text in (("waterfall_low", "-25"), ("hold_decay", "7"), ("live_time", "20 ms")):
        shown.type(fields[name], text)
    shown.do("key", "Escape")
    shown.settle()
    assert not len(shown.runs(0.75))
    assert (shown.sink.settings.hold_decay, shown.sink.settings.live_time) == (7, 0.02)
    assert np.array_equal(shown.pixels(shown.plots.main.spectrum), picture)


# Any size


def assert_apart(boxes):
    assert not any(one.intersects(other) for one, other in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("size", [(634, 430), (400, 300), (1280, 720)])
def test_text_is_whole_and_apart_at_any_size(window, size):
    from flowgraph import tag

    samples = noise(4800, -70) + sum(tone(4800, 0.1 + n / 80, -30 - n) for n in range(3))
    tags = [tag(0, "rx_time", 1e9), tag(2400, "rx_time", 1e9 + 1.25)]
    settings = {"samp_rate": 2400, "center_freq": 10489.55e6, "waterfall_span": 0.5}
    shown = window(samples, tags, size=size, **settings)
    main, toolbar = shown.plots.main, shown.widget.toolbar
    for axis in (main.freq_axis, main.level_axis, main.time_axis):
        boxes, picture = [box for box, _ in axis.labels], shown.brightness(axis)
        assert len(boxes) >= (2 if size[0] > 600 else 1)
        assert_apart(boxes)
        for box in boxes:
            left, top, right, bottom = (max(round(edge), 0) for edge in box.getCoords())
            assert picture[top:bottom, left:right].max() > 300
    assert main.time_axis.labels[0][1] in ("-500 ms", "-400 ms")
    assert len({text for _, text in main.freq_axis.labels}) == len(main.freq_axis.labels)

    parts = [toolbar.layout().itemAt(n).widget() for n in range(toolbar.layout().count())]
    visible = [each for each in parts if each and each.isVisible()]
    assert_apart([each.geometry() for each in visible])
    assert all(each.width() >= each.sizeHint().width() for each in visible)
    assert toolbar.fields["centre"].entry.text() == "10489.550000 MHz" or size[0] < 600
    assert "600 samples lost" in shown.lines.status.text()
    assert (shown.sink.device.name in shown.lines.status.text()) == (size[0] > 1000)

    shown.do("key", "m", "shift+n", "shift+n")
    assert len(main.notes.boxes) == 3
    assert_apart([box for box, _, _ in main.notes.boxes])


def test_without_controls_only_the_plots_and_what_is_amiss_show(window):
    shown = window(two_tones(), live=True, controls=False, size=(634, 430))
    assert shown.plots.height() > 410 and not shown.widget.toolbar.isVisible()
    assert not shown.sink.set_overlap(2) and shown.sink.set_rise(0.2)
    shown.until(lambda: "overlap must be" in shown.lines.alarm.text())
    assert shown.pixels(shown.plots.main.waterfall).any() and shown.lines.alarm.isVisible()
    assert shown.sink.set_overlap(0.5) and shown.sink.set_controls(True)
    shown.until(lambda: shown.widget.toolbar.isVisible() and not shown.lines.alarm.isVisible())


def test_the_status_says_when_kernels_are_built(window, monkeypatch):
    import threading

    from gr_afterglow.live import engine_hub

    shown, built = window(two_tones(), live=True), threading.Event()
    monkeypatch.setattr(engine_hub, "prebuild", lambda *_: built.wait(60))
    shown.sink.set_fft_size(256)
    shown.until(lambda: "building kernels" in shown.lines.status.text())
    built.set()
    shown.until(lambda: "building kernels" not in shown.lines.status.text())


# An instrument's habits


def test_centre_span_and_resolution_can_be_typed(window):
    import pmt

    shown = window(two_tones(), live=True)
    fields = shown.widget.toolbar.fields
    shown.type(fields["span"], "40 kHz")
    shown.type(fields["centre"], "100.015M")
    assert shown.plots.main.freq_range == pytest.approx((99.995e6, 100.035e6))
    assert level_of_top(shown, 0.75) == pytest.approx(-30, abs=1.5)
    shown.type(fields["rbw"], "100")
    shown.until(lambda: fields["rbw"].entry.text() == "97.87 Hz")
    assert shown.sink.settings.fft_size == 2048
    shown.type(fields["span"], "wide")
    shown.until(lambda: "'wide' is not a number" in shown.lines.alarm.text())
    shown.type(fields["centre"], "145M")
    shown.until(shown.messages.num_messages)
    assert pmt.to_python(shown.messages.get_message(0)) == ("freq", 145e6)


def test_each_marker_names_its_trace_and_one_can_read_the_reference(window):
    shown = window(two_tones(), live=True)
    table = shown.widget.marker_table
    shown.do("key", "k")
    shown.source.set_data(noise(102400, -70).view(np.uint8).tolist())
    shown.until(lambda: shown.plots.glance.traces.live_db.max() < -88)
    shown.do("key", "1")  # The reference lies on the hold.
    green = shown.pixels(shown.plots.main.spectrum)[:, 866:872]
    assert np.flatnonzero((green[:, :, 1] > 200).any(axis=1))[0] / len(green) == pytest.approx(
        0.25, abs=0.02
    )
    shown.do("key", "1", "2", "5", "mousemove", *shown.at(0.75, 0.2), "click", 1)
    shown.do("mousemove", *shown.at(0.6, 0.82), "keydown", "shift", "click", 1, "keyup", "shift")
    shown.until(lambda: table.rowCount() == 2)
    assert shown.notes() == "M1 hold | M2 live"
    assert float(table.item(0, 3).text().split()[0]) == pytest.approx(-30, abs=0.05)
    for trace, low, high in (("live", -100, -88), ("reference", -30.05, -29.95)):
        table.cellWidget(0, 1).activated[str].emit(trace)
        shown.wait(0.4)
        assert low < float(table.item(0, 3).text().split()[0]) < high
        assert f"M1 {trace}" in shown.notes()


def test_a_marker_stays_on_its_tone_through_a_zoom(window):
    shown = window(noise(400_000, -90) + tone(400_000, 0.2504, -20))
    shown.do("key", "m")
    for span in ("500", "50k"):
        shown.type(shown.widget.toolbar.fields["span"], span)
        shown.type(shown.widget.toolbar.fields["centre"], "100.025M")
        shown.settle()
        reading = shown.plots.markers.active.reading
        assert reading == (pytest.approx(100_025_040, abs=1), pytest.approx(-20, abs=0.05))


def test_a_band_plan_is_drawn_at_its_frequencies(window, tmp_path):
    (tmp_path / "plan.csv").write_text("100010000, 100030000, FM, 1, #ff00ff, A\n")
    shown = window(two_tones())
    assert shown.sink.set_band_plan(tmp_path / "plan.csv")
    assert not shown.sink.set_band_plan(tmp_path / "absent.csv")
    shown.settle()
    row = shown.pixels(shown.plots.main.spectrum)[-15]
    columns = np.flatnonzero((row[:, 0] > 200) & (row[:, 2] > 200) & (row[:, 1] < 60))
    assert columns[[0, -1]] / len(row) == pytest.approx([0.6, 0.8], abs=0.005)


def test_single_takes_a_typed_level_and_folder_and_freezes_on_the_event(window, tmp_path):
    shown = window(pulses(150_000, [20_000], 3000), live=True)
    panel = shown.widget.trigger_panel
    shown.do("key", "t")
    shown.press(panel.single_button)
    for name, text in (("capture_dir", str(tmp_path)), ("pre", "50 ms"), ("level", "-30")):
        shown.type(panel.fields[name], text)
    shown.until(shown.widget.pause_button.isChecked)
    shown.wait(0.3)
    frozen = shown.pixels(shown.plots.main.waterfall)
    assert len(shown.runs(0.75)) and not shown.sink.armed
    shown.wait(0.3)
    assert np.array_equal(shown.pixels(shown.plots.main.waterfall), frozen)
    shown.until(lambda: shown.sink.captures)
    assert shown.sink.captures[0].parent == tmp_path
    meta = json.loads(shown.sink.captures[0].with_suffix(".sigmf-meta").read_text())
    assert meta["annotations"][0]["core:sample_start"] == 5000
    shown.press(panel.arm_button)
    shown.until(lambda: panel.events.count() == 2)


# From gr-fosphor


def test_gr_fosphors_class_takes_the_span_as_a_label_and_ignores_tags(window):
    from gnuradio.afterglow import fosphor

    from flowgraph import tag

    sink = fosphor.qt_sink_c()
    sink.set_frequency_range(3.625e9, 7.25e9)
    tags = [tag(0, "rx_freq", 1e8), tag(0, "rx_rate", 5e5)]
    shown = window(pulses(50_000, [0], 30_000), tags, live=5e5, sink=sink)
    shown.until(lambda: shown.plots.time.slowness == pytest.approx(14500, rel=0.2))
    shown.until(lambda: len(shown.runs(0.75)) >= 8)
    assert shown.plots.main.freq_range == pytest.approx((0, 7.25e9), abs=4e6)
    assert shown.plots.main.waterfall.viewRange()[1] == pytest.approx([-1, 0])
    assert not shown.lines.remark.isVisible()

    height = shown.plots.main.spectrum.height()
    actions = "REF_DOWN DB_PER_DIV_DOWN ZOOM_TOGGLE ZOOM_WIDTH_UP ZOOM_CENTER_UP RATIO_UP"
    for name in (*actions.split(), "FREEZE_TOGGLE"):
        sink.execute_ui_action(getattr(fosphor.base_sink_c, name))
    shown.until(shown.widget.pause_button.isChecked)
    shown.wait(0.1)
    assert shown.plots.main.spectrum.viewRange()[1] == [-112, -12]
    assert np.divide(shown.plots.zoom.freq_range, 7.25e9) == pytest.approx([0.35, 0.75], abs=0.002)
    assert shown.plots.main.spectrum.height() > height + 10 and sink.FREEZE_TOGGLE == 11
