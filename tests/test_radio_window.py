"""The window with a radio or a sweep, by real keys and a real mouse; and the sweep's examples."""

import gc
import json
import re
import subprocess
import time
import weakref

import numpy as np
import pytest

from gr_afterglow.frontends.cli import sweep_view, view
from radios import FM_BAND, Receiver, RtlTcp, check_band
from screen import Screen
from support import ROOT, environment, run_python
from test_sweep import levels_in
from test_sweep_tables import BURST, CARRIER, rtl_power

pytestmark = pytest.mark.debian_tools


@pytest.fixture
def in_window(app, cli, monkeypatch):
    """Runs a command, and `act` in place of its window's event loop."""

    def run(act, *arguments):
        def loop(app, widget, finished):
            widget.window().setGeometry(0, 0, 1280, 720)
            screen = Screen(app, widget)
            try:
                screen.until(lambda: screen.plots.glance and screen.plots.glance.traces.spectra)
                screen.wait(0.2)
                screen.do("windowfocus", int(widget.window().winId()), "mousemove", 1390, 890)
                act(screen)
                assert screen.lines.alarm.text() == ""
            finally:
                widget.window().close()

        for module in (view, sweep_view):
            monkeypatch.setattr(module, "run_window", loop)
        result = cli(*arguments)
        assert result.status == 0, result.err
        return result

    return run


def lines_at(screen, center):
    """Once the picture is of that tuning: each line of its hold, as MHz and dB."""
    screen.until(lambda: abs(screen.plots.glance.settings.center_freq - center) < 6e3)
    screen.until(lambda: screen.plots.glance.traces.spectra > 1000)
    db, hz = screen.plots.glance.traces.hold_db, screen.plots.glance.settings.freq_hz
    is_line = (db > np.median(db) + 9) & (db >= np.roll(db, 1)) & (db > np.roll(db, -1))
    return {round(hz[at] / 1e6, 1): db[at] for at in np.flatnonzero(is_line)}


def test_view_drives_a_radio_and_leaves_no_ghosts(in_window):
    server = RtlTcp(Receiver({98e6: -20, 99.9e6: -25}, stale=0.15))

    def act(screen):
        bar = screen.widget.radio_bar
        assert set(lines_at(screen, 98.3e6)) == {98.0, 98.3}
        screen.type(bar.fields["center_freq"], "100.2M")
        assert set(lines_at(screen, 100.2e6)) == {99.9, 100.2}
        screen.do("mousemove", *screen.at(0.25, 0.3), "click", "--repeat", 2, "--delay", 60, 1)
        assert set(lines_at(screen, 99.6e6)) == {99.6, 99.9}
        screen.drag(screen.at(0.25, 0.3), screen.at(0.75, 0.3))
        assert set(lines_at(screen, 98.4e6)) == {98.0, 98.4}
        screen.press(bar.dc_button)
        screen.type(screen.widget.toolbar.fields["centre"], "98.2M")
        assert set(lines_at(screen, 98.2e6)) == {98.0} and bar.alarm.text() == ""
        screen.type(bar.fields["gain"], "45")
        screen.until(lambda: "CLIPPING" in bar.alarm.text())
        assert "gain is 44.5 dB" in screen.lines.remark.text()
        screen.type(bar.fields["gain"], "14.4")
        screen.until(lambda: bar.alarm.text() == "")
        assert lines_at(screen, 98.2e6) == pytest.approx({98.0: -26.3}, abs=0.7)
        screen.type(bar.fields["samp_rate"], "1.024M")
        screen.until(lambda: screen.plots.glance.settings.samp_rate == 1.024e6)
        assert set(lines_at(screen, 98.2e6)) == {98.0}
        screen.type(bar.fields["center_freq"], "9G")
        screen.until(lambda: "the radio is as it was" in screen.lines.alarm.text())
        screen.do("key", "Escape")
        screen.wait(0.4)

    with server:
        in_window(act, "view", server.address, "--center", "98.3M")


def test_a_sweep_stops_at_a_double_click_and_goes_on_at_escape(in_window, tmp_path):
    air = {94e6: -20, 97e6: -30}

    def act(screen):
        window = screen.widget.window()
        screen.until(lambda: "certain from" in screen.lines.status.text())
        screen.until(lambda: screen.widget.signal_panel.signals.count() == 2)
        screen.wait(0.3)
        top = screen.brightness(screen.plots.main.waterfall)[3]
        assert abs(top.argmax() / len(top) - 0.2) < 0.008  # Its line, or the box around it.
        screen.do("mousemove", *screen.at(0.76, 0.3), "click", "--repeat", 2, "--delay", 60, 1)
        screen.until(lambda: window.currentWidget() is window.stop)
        stop = Screen(screen.app, window.stop)
        stop.until(lambda: stop.plots.glance)
        assert set(lines_at(stop, 96.725e6)) == {96.7, 97.0}
        stop.type(window.stop.radio_bar.fields["center_freq"], "94.5")
        assert set(lines_at(stop, 94.5e6)) == {94.0, 94.5}
        before = screen.plots.glance.traces.spectra
        stop.do("key", "Escape")
        screen.until(
            lambda: screen.widget.isVisible() and screen.plots.glance.traces.spectra > before + 100
        )
        rows = screen.plots.time.history.render(
            (93e6, 98e6), screen.plots.time.history.span, (50, 9)
        )
        assert (rows.max(axis=1) < -1000).any()  # The time of the stop is blank.
        glance = screen.plots.glance
        check_band(glance.settings.freq_hz, glance.traces.mean_db, air)
        screen.type(screen.widget.toolbar.fields["rbw"], "20k")
        screen.until(lambda: screen.plots.glance.settings.fft_size == 512)
        screen.until(lambda: screen.plots.glance.traces.mean_db.min() > -100)

    with RtlTcp(Receiver(air, stale=0.02)) as server:
        flags = "--range", "93M:98M", "--settle", "0.1", "--view", "--signals", "--json"
        result = in_window(act, "sweep", server.address, *flags, "--npz", tmp_path / "a.npz")
    assert np.load(tmp_path / "a.npz")["waterfall_db"].shape[1] == 1068
    assert [round(each["power_db"]) for each in result.json["peaks"]] == [-20, -30]


def test_a_sweep_keeps_no_sample_of_its_old_gain(in_window):
    def act(screen):
        engine = screen.widget._hub.engine
        screen.until(lambda: engine.mask.mask)
        with engine.guard.lock:  # Meanwhile samples pile up, and the command waits its turn.
            screen.type(screen.widget.radio_bar.fields["gain"], "0")
        screen.until(lambda: screen.widget.radio_bar.fields["gain"].entry.text() == "0 dB")
        goal = engine.sweeps + 2
        screen.until(lambda: engine.sweeps >= goal)
        assert engine.mask.mask.db.max() < -55  # It was learned again.

    with RtlTcp(Receiver({}, stale=0.02)) as server:
        flags = "--range", "93M:96M", "--settle", "0.06", "--gain", 29.7, "--view", "--json"
        report = in_window(act, "sweep", server.address, *flags, "--learn", 0.1).json
    assert report["peak"]["db"] < -58 and report["sweeps"] <= 3 and report["events"] == 0


def test_a_closed_sweep_window_is_freed(app):
    from gnuradio import afterglow
    from PyQt5.QtCore import QEvent

    sweep = afterglow.sweep(2.4e6, 88e6, 90e6, tune=bool, show=True)
    window, engine = sweep.widget, weakref.ref(sweep._engine)

    def until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            app.processEvents(), app.sendPostedEvents(None, QEvent.DeferredDelete), gc.collect()

    window.show()
    del sweep
    until(lambda shown=window: shown.count() < 2)
    time.sleep(0.1), app.processEvents(), window.close()
    del window
    until(lambda: engine() is None)


def test_view_shows_a_table_whole(in_window, tmp_path):
    def act(screen):
        screen.until(lambda: screen.lines.status.text().startswith("5 sweeps"))
        screen.settle()
        low, high = screen.plots.edges
        assert screen.runs((CARRIER - low) / (high - low)) == pytest.approx(
            np.array([[0, 1]]), abs=0.02
        )
        assert screen.runs((BURST - low) / (high - low)) == pytest.approx(
            np.array([[0.4, 0.6]]), abs=0.02
        )
        screen.do("mousemove", *screen.at(0.5, 0.5), "key", "m", "key", "t", "key", "z", "key", "p")
        screen.until(lambda: screen.plots.markers.all and screen.plots.markers.all[0].reading)
        assert screen.plots.markers.all[0].reading[0] == pytest.approx(CARRIER, abs=5e3)
        screen.wait(0.5)

    (tmp_path / "scan.csv").write_text("".join(rtl_power()))
    in_window(act, "view", tmp_path / "scan.csv")


def test_the_python_example_sweeps_the_fm_band_through_gr_osmosdr(tmp_path):
    with RtlTcp() as server:
        device = f"rtl_tcp=127.0.0.1:{server.port}"
        done = run_python(ROOT / "examples/sweep_band.py", device, cwd=tmp_path)
    ((freq_hz, db),) = levels_in(tmp_path / "sweep.csv")
    check_band(freq_hz, db)
    listed = [float(mhz) * 1e6 for mhz in re.findall(r"([\d.]+) MHz", done.stdout)]
    assert listed == pytest.approx(sorted(FM_BAND), abs=2400)


WITH_THE_TEST_RADIO = """
import json, runpy, sys, time
from PyQt5 import Qt
from gnuradio import soapy

class TestRadio(soapy.source):
    def __init__(self, device, *rest):
        super().__init__("driver=testradio", *rest)
    def set_frequency_correction(self, *_): pass
    def set_gain_mode(self, *_): pass
    def set_gain(self, *_): pass

soapy.source, app = TestRadio, Qt.QApplication([])
graph = runpy.run_path(sys.argv[1])["soapy_sweep"]()
graph.sweep.configure(freq_low=98e6, freq_high=102e6)
graph.start(), graph.show()
while graph.sweep.sweeps < 2 and not graph.sweep.error:
    app.processEvents(), time.sleep(0.01)
graph.stop(), graph.wait()
glance = graph.sweep.widget.sweep.plots.glance
print(json.dumps([glance.settings.freq_hz.tolist(), glance.traces.mean_db.tolist()]))
"""


def test_the_companion_example_steers_gr_soapy(display, soapy_module, tmp_path):
    env = environment(GRC_BLOCKS_PATH=str(ROOT / "grc"), HOME=str(tmp_path))
    subprocess.run(["grcc", "-o", tmp_path, ROOT / "examples/soapy_sweep.grc"], env=env, check=True)
    done = run_python(
        "-c",
        WITH_THE_TEST_RADIO,
        tmp_path / "soapy_sweep.py",
        env=display | soapy_module,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    check_band(*map(np.array, json.loads(done.stdout.splitlines()[-1])), {100.3e6: -20})
