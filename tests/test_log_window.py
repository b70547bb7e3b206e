"""A log in the real window."""

import sqlite3
from contextlib import closing

import numpy as np
import pytest

from gr_afterglow.core.errors import InputError
from gr_afterglow.core.settings.viewing import Looks
from gr_afterglow.live.log_hub import LogHub
from gr_afterglow.log.lists import Gap
from gr_afterglow.log.rows import Grid, Row, pack_density, scale_for
from logs import CENTER, START, add_rows, grid_of, signal_at, writing
from screen import Screen
from support import run_python

pytestmark = pytest.mark.debian_tools

HOUR, DAY = 3600, 86400
BURST, BURST_HZ = START + 5.25 * DAY, CENTER + 64e3


def floor(rows):
    return np.full((rows, 256), -90.0)


@pytest.fixture(scope="module")
def fortnight(tmp_path_factory):
    """Rows of 5 minutes, with day 7 missing. Longer than a stream's waterfall can be."""
    path, before, after = tmp_path_factory.mktemp("log"), floor(7 * 288), floor(6 * 288)
    before[round((BURST - START) / 300), 192] = -30
    with writing(path) as writer:
        add_rows(writer, START, 300, before)
        add_rows(writer, START + 8 * DAY, 300, after)
        writer.add_entries([Gap(START + 7 * DAY, DAY, 1234, "lost")])
        writer.add_entries([signal_at(1, BURST, 300, BURST_HZ), signal_at(2, START + 9 * DAY)])
    return path


@pytest.fixture
def show(app):
    from gr_afterglow.frontends.qt.log_window import LogWindow

    opened = []

    def open_window(path, signals=False, **wanted):
        hub = LogHub(path, **wanted)
        screen = Screen(app, LogWindow(hub, Looks(auto_range=True, show_signals=signals)))
        opened.append((hub, screen))
        screen.widget.setGeometry(0, 0, 1280, 720)
        screen.widget.show()
        screen.focus()
        screen.settle()
        return screen

    yield open_window
    for hub, screen in opened:
        assert not screen.lines.alarm.text()
        screen.widget.close()
        hub.abandon()


def readout(screen, across, down):
    screen.do("mousemove", *screen.at(across, down, screen.plots.main.waterfall))
    return screen.lines.readout.text()


def test_a_burst_is_at_its_time_and_frequency_and_a_zoom_reads_finer_rows(show, fortnight):
    screen = show(fortnight)
    assert screen.marks(0.752) == pytest.approx([1 - 5.25 / 14], abs=0.005)
    assert not len(screen.marks(0.73))
    column = screen.brightness(screen.plots.main.waterfall)[:, 100]
    blank = np.flatnonzero(column < 40) / len(column)
    assert (blank[0], blank[-1]) == pytest.approx((6 / 14, 7 / 14), abs=0.005)
    assert "2026-01-09" in [text for _, text in screen.plots.main.time_axis.labels]
    status = screen.lines.status.text()
    assert "1 gap in view, 24 h, 1,234 samples lost" in status and "S/s" not in status
    assert "-90.0 dBFS   2026-01-02 " in readout(screen, 0.5, 0.9)
    assert "dBFS" not in readout(screen, 0.5, 0.46)

    top = screen.runs(0.752)[0, 0]
    wheel = "keydown", "ctrl", "click", "--repeat", 4, 4, "keyup", "ctrl"
    screen.do("mousemove", *screen.at(0.3, 0.625, screen.plots.main.waterfall), *wheel)
    screen.do("mousemove", 1390, 890)
    screen.settle()
    assert screen.plots.time.span == pytest.approx(3.5 * DAY)
    assert screen.marks(0.752) == pytest.approx([top], abs=0.015)

    screen.widget.navigation.show_area((BURST - HOUR, BURST + HOUR), screen.plots.edges)
    screen.settle()
    assert screen.runs(0.752) == pytest.approx(np.array([[0.5 - 1 / 24, 0.5]]), abs=0.005)
    assert "rows of 5 min" in screen.lines.status.text()
    screen.do("key", "Next", "Next")
    screen.settle()
    assert not len(screen.marks(0.752)) and screen.plots.shown.traces.max_db.max() == -90
    screen.type(screen.widget.toolbar.fields["time"], "2 d")
    assert screen.plots.time.span == 2 * DAY
    screen.do("key", "BackSpace")
    assert (screen.plots.time.span, screen.plots.time.end) == (14 * DAY, START + 14 * DAY)


def test_it_opens_on_a_span_and_has_only_the_logs_traces(show, fortnight, tmp_path):
    screen = show(fortnight, until=BURST + 900, last=1200, statistic="mean")
    assert "-36.0 dBFS   2026-01-06 06:02" in readout(screen, 0.752, 0.625)
    screen.do("key", "m", "k", "p", "r", "t", "z")
    assert screen.plots.markers.all[0].reading == pytest.approx((BURST_HZ, -30))
    assert list(screen.widget.trace_buttons) == ["max", "mean", "reference"]
    assert "fft_size" not in screen.widget.toolbar.panel_fields and not screen.plots.shows_power
    screen.drag(screen.at(0.7, 0.5), screen.at(0.8, 0.5), button=3)
    # A quarter of the time, in one bin, which is half of the RBW.
    assert screen.plots.band.power_db == pytest.approx(-36 - 6.02 - 3.01, abs=0.02)
    screen.widget.export_csv(tmp_path / "traces.csv")
    table = np.genfromtxt(tmp_path / "traces.csv", delimiter=",", names=True)
    assert table.dtype.names == ("freq_hz", "mean_db", "max_db")
    assert tuple(table[192]) == pytest.approx((BURST_HZ, -42.02, -30), abs=0.02)


def test_signals_are_listed_and_a_click_goes_there(show, fortnight):
    screen = show(fortnight, signals=True)
    listed, time = screen.widget.signal_panel.signals, screen.plots.time
    assert listed.count() == 2 and "2026-01-06 06:00:00.000 UTC" in listed.item(1).text()
    for row, middle in ((1, BURST + 150), (0, START + 9 * DAY + 0.05)):
        at = listed.viewport().mapToGlobal(listed.visualItemRect(listed.item(row)).center())
        screen.do("mousemove", at.x(), at.y(), "click", 1)
        screen.settle()
        assert time.end - time.span / 2 - middle == pytest.approx(0, abs=0.01)
        assert listed.count() == 2


def test_a_growing_log_is_followed_with_each_tuning_in_its_place(show, tmp_path):
    first, second, share = floor(40), floor(40), np.zeros((100, 64), np.float32)
    first[:, 64], second[10:20, 192], share[40, :32] = -30, -30, 1
    grid = Grid(grid_of().tuning, -100.0, 100.0, 100, 4)
    with writing(tmp_path) as writer:
        add_rows(writer, START, 1, first)
        writer.add_density(Row(grid, scale_for(40, 3), START, START + 40, 40, pack_density(share)))
    screen = show(tmp_path)
    with writing(tmp_path) as writer:
        add_rows(writer, START + 40, 1, second, grid=grid_of(center=CENTER + 256e3))
        screen.until(lambda: screen.plots.time.end == START + 80)
        screen.settle()
        assert screen.runs(0.126) == pytest.approx(np.array([[0.5, 1]]), abs=0.005)
        assert screen.runs(0.876) == pytest.approx(np.array([[0.25, 0.375]]), abs=0.005)
        picture = screen.brightness(screen.plots.main.spectrum)
        low, high = screen.widget.scale.limits
        glow = picture[round((high + 59.5) / (high - low) * len(picture))] > 400
        assert glow[1 : len(glow) // 4 - 2].all() and glow[len(glow) // 4 + 2 :].mean() < 0.05
        assert "the density is of 2026-01-01 00:00:00 to 00:00:40 UTC" in screen.notes()

        screen.do("key", "space")
        add_rows(writer, START + 80, 1, first)
        screen.wait(1.5)
        assert screen.plots.time.end == START + 80
        screen.do("key", "space")
        screen.until(lambda: screen.plots.time.end == START + 120)


def view(*arguments):
    unset = dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")
    no_device = {"OCL_ICD_VENDORS": "/nonexistent"}
    return run_python("-m", "gr_afterglow", "view", *arguments, env=unset | no_device, timeout=60)


def test_a_screenshot_needs_no_screen_and_no_device(fortnight, tmp_path):
    from matplotlib.image import imread

    done = view(fortnight, "--screenshot", tmp_path / "a.png", "--since", "2026-01-02")
    assert done.returncode == 0, done.stderr
    waterfall = imread(tmp_path / "a.png")[335:690, 100:1200, :3].sum(axis=2)
    assert 0 < (waterfall > 1.5).sum() < 20
    assert "--serve" in view(fortnight).stderr


def test_what_cannot_be_shown_is_refused(fortnight, tmp_path):
    assert "--speed does nothing for a log" in view(fortnight, "--speed", "0").stderr
    assert "--fft-size does nothing" in view(fortnight, "--serve", "0", "--fft-size", "64").stderr
    assert "is not a log" in view(tmp_path).stderr
    with pytest.raises(InputError, match="nothing in that time; it runs from 2026-01-01"):
        LogHub(fortnight, since=START + 15 * DAY)
    with writing(tmp_path) as writer:
        with pytest.raises(InputError, match="is empty"):
            LogHub(tmp_path)
        add_rows(writer, START, 1, floor(4))
    with closing(sqlite3.connect(tmp_path / "log.sqlite")) as database, database:
        database.execute("DROP TABLE levels")
    done = view(tmp_path, "--screenshot", tmp_path / "a.png")
    assert "cannot read the log" in done.stderr and not (tmp_path / "a.png").exists()
