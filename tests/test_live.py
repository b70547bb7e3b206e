"""The hub and the player, with no window."""

import dataclasses
import threading

import numpy as np
import pytest

from flowgraph import until
from gr_afterglow import analyze, open_recording
from gr_afterglow.core.settings.analysis import Settings
from gr_afterglow.core.settings.comparing import relative_to
from gr_afterglow.core.settings.declaring import pop_group
from gr_afterglow.core.settings.placement import Placement
from gr_afterglow.core.settings.trigger import TriggerSettings
from gr_afterglow.engine.trigger.watcher import TriggerWatcher
from gr_afterglow.engine.window_engine import WindowEngine
from gr_afterglow.live.commands import (
    Arm,
    Configure,
    Learn,
    Reset,
    SetMask,
)
from gr_afterglow.live.engine_hub import EngineHub
from gr_afterglow.live.history import History
from gr_afterglow.live.player import Player
from gr_afterglow.live.tape import Tape
from support import noise, run_python, tone, write_sigmf


def hub_of(statistic="max", replay_bytes=2**24, **settings):
    watcher = TriggerWatcher(TriggerSettings.pop_from(settings))
    placement = pop_group(Placement, settings)
    analysis = Settings.from_keywords(**{"samp_rate": 1e5, **settings})
    engine = WindowEngine(analysis, placement, (statistic,), watcher)
    return EngineHub(engine, watcher, Tape(analysis.sample_type, replay_bytes))


def play(hub, samples):
    hub.before_feeding()
    hub.engine.feed(samples)
    hub.gather(wait=True)


def next_glance(hub, subscription):
    found = []
    until(lambda: hub.ask_for_glance() or found.append(subscription.take_glance()) or found[-1])
    return found[-1]


def test_a_slow_viewer_misses_nothing_and_holds_up_nobody():
    hub = hub_of(mask_db=-30, spectra_per_frame=1, decay=0.01)
    quick, slow = hub.subscribe(), hub.subscribe()
    quick_rows, glances = [], []
    for part in (tone(3000, 0.25, -10), *(noise(600_000, -70, seed) for seed in range(4))):
        play(hub, part)
        quick_rows += quick.take()[0]
        glances.append(next_glance(hub, quick))
    rows, events = slow.take()
    assert sum(len(each.db) for each in quick_rows) == 4692
    assert sum(len(each.db) for each in rows) <= 4096
    assert (rows[0].begins[0], rows[-1].ends[-1]) == (0, quick_rows[-1].ends[-1])
    assert rows[0].db[0, 768] == pytest.approx(-10, abs=0.02)
    assert [event.offset for event, _ in events] == [0]
    cell = glances[0].settings.row_of(-10), 768
    seen = [glance.shades[cell] for glance in glances]
    assert seen[-1] == 0 < max(seen) == slow.take_glance().shades[cell]


def test_a_hopping_radio_leaves_a_slow_viewer_few_rows_and_loses_no_burst():
    hub = hub_of()
    slow, history = hub.subscribe(), History(4096)
    for hop in range(6000):
        hub.engine.configure(center_freq=1e8 + 2e6 * (hop % 7))
        hub.engine.feed(tone(1024, 0.25, -10 if hop == 3 else -60))
        if hop % 100 == 99:
            hub.gather(wait=True)
    rows = slow.take()[0]
    assert sum(len(each.db) for each in rows) <= 4096
    for each in rows:
        history.add(each)
    for tuning, level in ((3, -10), (4, -60)):
        center = 1e8 + 2e6 * tuning
        image = history.render((center - 1e5, center + 4e5), history.span, (50, 50))
        assert image.max() == pytest.approx(level, abs=0.02)


def test_commands_are_carried_out_in_order_and_show_in_the_status():
    hub = hub_of()
    before = hub.status
    commands = (
        Configure({"ref_level": -12}),
        Configure({"range_db": 100}),
        Configure({"ref_level": -22}),
        SetMask(-20),
        Arm(False),
    )
    assert [sent.result() for sent in list(map(hub.send, commands))] == [""] * 5
    now = hub.status
    assert (now.settings.ref_level, now.settings.range_db, now.trigger.armed) == (-22, 100, False)
    assert now.trigger.mask.db.tolist() == [-20]
    assert (before.settings.ref_level, before.trigger.armed, before.trigger.mask) == (0, True, None)
    with pytest.raises(dataclasses.FrozenInstanceError):
        now.notice = ""
    assert "overlap must be" in hub.send(Configure({"overlap": 2, "rise": 5})).result()
    assert "overlap must be" in hub.status.notice and hub.status.settings.rise == 0.1
    assert hub.send(Learn(1)).result() == hub.status.notice == "" and hub.status.trigger.learning


def test_an_error_that_is_not_ours_is_shown_and_logged(monkeypatch, caplog):
    hub = hub_of()
    monkeypatch.setattr(hub.engine, "reset", lambda: 1 / 0)
    monkeypatch.setattr(hub.engine, "glance", lambda: [][0])
    hub.send(Reset())
    hub.ask_for_glance()
    until(lambda: hub.status.notice and hub.status.error)
    assert hub.status.notice == "ZeroDivisionError: division by zero"
    assert hub.status.error == "IndexError: list index out of range"
    assert {each.exc_info[0] for each in caplog.records} == {ZeroDivisionError, IndexError}


@pytest.fixture
def recording(tmp_path):
    noise(200_000).tofile(tmp_path / "r.cf32")
    with open_recording(tmp_path / "r.cf32", samp_rate=1e5) as opened:
        yield opened


def test_the_player_seeks_and_loops(recording):
    hub = hub_of()
    subscription, player = hub.subscribe(), Player(recording, hub, (0, None), 4, loop=True)
    player.seek(150_000)
    player.start()
    until(lambda: hub.processed > 100_000)
    player.stop()
    rows = subscription.take()[0]
    true_times = [each.begins[0] + each.to_true_time[0] for each in rows]
    assert true_times[0] == 1.5 and min(true_times) == pytest.approx(0)
    assert (np.diff(np.concatenate([each.begins for each in rows])) > 0).all()


def test_a_paused_seek_near_the_start_lands_there_with_nothing_before_it(recording):
    hub = hub_of()
    subscription, player = hub.subscribe(), Player(recording, hub, (0, None), 0, loop=False)
    player.start()
    until(lambda: player.ended)
    before, player.paused = subscription.take()[0][-1].ends[-1], True
    player.seek(30_000, lead=100_000)
    until(lambda: player.position == 30_000)
    player.stop()
    rows = subscription.take()[0]
    assert (rows[0].begins[0], rows[-1].ends[-1]) == pytest.approx(
        before + np.array([0.7, 1]), abs=0.011
    )


def test_a_seek_is_not_lost_whichever_line_the_player_is_on(recording):
    """A tracer seeks from inside the player's thread: in each round, at one line further on."""
    hub, lines_left, sought = hub_of(), 0, []

    def trace(frame, event, _):
        nonlocal lines_left
        if not frame.f_code.co_filename.endswith("player.py"):
            return None
        lines_left -= event == "line"
        if lines_left == 0 and not sought:
            sought.append(player.seek(100))
        return trace

    for line in range(1, 90):
        player, lines_left, sought = Player(recording, hub, (0, 1500), 0, loop=False), line, []
        before = hub.processed
        threading.settrace(trace)
        try:
            player.start()
        finally:
            threading.settrace(None)
        # From the seek on there are 1400 samples. It may have played all 1500 before.
        until(lambda before=before: hub.processed - before in (1400, 2900), seconds=20)
        player.stop()


def test_a_seek_interrupts_playing_and_leaves_no_gap_in_the_waterfall(recording):
    hub = hub_of()
    subscription, player = hub.subscribe(), Player(recording, hub, (0, None), 0.1, loop=False)
    player.start()
    until(lambda: hub.processed > 2000)
    player.seek(190_000)
    player.speed = 1
    until(lambda: player.ended)
    player.stop()
    rows = subscription.take()[0]
    assert hub.processed < 150_000
    assert rows[-1].ends[-1] < hub.processed / 1e5
    assert rows[-1].ends[-1] + rows[-1].to_true_time[-1] == pytest.approx(2, abs=0.011)


@pytest.mark.parametrize("daemon", [False, True])
def test_building_in_a_child_leaves_the_users_program_alone(tmp_path, daemon):
    """The script has no `if __name__` guard."""
    (tmp_path / "script.py").write_text(f"""
import multiprocessing
from test_live import Configure, hub_of
open({str(tmp_path / "runs")!r}, "a").write("x")
multiprocessing.current_process().daemon = {daemon}
hub = hub_of()
print(repr(hub.send(Configure(dict(fft_size=64))).result()), hub.settings.fft_size)
multiprocessing.set_start_method("forkserver")
""")
    done = run_python(tmp_path / "script.py")
    assert (done.returncode, done.stdout) == (0, "'' 64\n"), done.stderr
    assert (tmp_path / "runs").read_text() == "x"


def test_a_reference_is_subtracted_only_from_its_own_bins(tmp_path):
    hops = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 5000, "frequency": 2e8}]
    path = write_sigmf(tmp_path / "r", noise(10_000), captures=hops)
    reference = analyze(path, duration=0.005)
    hub = hub_of(**relative_to(reference, reference.settings).as_keywords())
    with open_recording(path) as recording:
        player = Player(recording, hub, (0, None), speed=0, loop=False)
        player.start()
        until(lambda: player.ended)
        player.stop()
    assert hub.engine.snapshot().mean_db == pytest.approx(0, abs=0.001)
    assert hub.processed == 5000 and "left out" in hub.status.remark
    assert "reference differs in window" in hub.send(Configure({"window": "hann"})).result()
