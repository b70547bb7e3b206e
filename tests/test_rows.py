"""The waterfall's rows, its history, the tape and the lens, with no window."""

import json

import numpy as np
import pytest

from gr_afterglow import InputError, open_recording
from gr_afterglow.core.axis import Axis
from gr_afterglow.core.band_plan import Band, load_band_plan
from gr_afterglow.live.canvas import Canvas
from gr_afterglow.live.commands import Configure
from gr_afterglow.live.focus import Sight
from gr_afterglow.live.history import NOTHING, History
from gr_afterglow.live.rows import Rows, joined
from support import noise, packed, plain_spectra, tone
from test_live import hub_of, play

WHOLE = (-5e4, 5e4)


@pytest.mark.parametrize("statistic", ["max", "mean"])
@pytest.mark.parametrize("most_spectra", [1, 3, 20])
def test_each_row_is_of_its_own_spectra_and_none_is_left_out(shape, statistic, most_spectra):
    hub = hub_of(statistic, samp_rate=1e6, shape=shape)
    subscription = hub.subscribe()
    subscription.row_seconds = (most_spectra + 0.5) * 512 / 1e6
    samples = noise(300_000) * np.linspace(0.1, 1, 300_000, dtype=np.float32)
    for part in np.split(samples, [70_001, 71_000, 200_000]):
        play(hub, part)
    hub.engine.end_frame()
    hub.gather(wait=True)
    rows, truth = joined(subscription.take()[0]), 10 ** (plain_spectra(samples) / 10)
    firsts, ends = (np.rint(edge * 1e6 / 512).astype(int) for edge in (rows.begins, rows.ends))
    assert [*firsts, len(truth)] == [0, *ends]
    assert (ends - firsts).max() < 2 * most_spectra  # A GPU's pieces do not divide evenly.
    wanted = [getattr(truth[a:b], statistic)(axis=0) for a, b in zip(firsts, ends, strict=True)]
    np.testing.assert_allclose(rows.db, 10 * np.log10(wanted), atol=0.02)


@pytest.mark.parametrize("fft_size", [2**15, 2**17])
def test_a_large_fft_has_rows_finer_than_its_frames(fft_size):
    hub = hub_of("max", samp_rate=1e6, fft_size=fft_size, overlap=0.0, spectra_per_frame=8)
    subscription = hub.subscribe()
    subscription.row_seconds = 1e-3
    keying = np.repeat([1, 0, 0, 1, 1, 0, 1, 0], fft_size).astype(np.float32)
    play(hub, tone(len(keying), 0.125, -20) * keying)
    hub.gather(wait=True)
    rows = joined(subscription.take()[0])
    assert (rows.db.max(axis=1) > -21).tolist() == keying[::fft_size].tolist()


def test_fine_rows_leave_the_statistics_as_they_are(shape):
    snapshots = []
    for row_seconds in (None, 1e-4):
        hub = hub_of(samp_rate=1e6, shape=shape)
        hub.subscribe().row_seconds = row_seconds
        play(hub, noise(200_000) + tone(200_000, 0.1, -20))
        snapshots.append(hub.engine.snapshot())
    for name in ("density", "max_db", "mean_db", "live_db", "persistence"):
        np.testing.assert_allclose(*(getattr(each, name) for each in snapshots), atol=1e-3)


def rows_of(db, begin, seconds, center=0.0):
    edges = begin + np.arange(len(db) + 1) * seconds
    return Rows(Axis(center, 1e5, db.shape[1]), db, edges[:-1], edges[1:], np.zeros(len(db)))


def test_one_row_is_still_there_after_an_hour_and_memory_is_bounded():
    history, quiet = History(8192), np.full((600, 1024), -90, np.float32)
    burst = quiet.copy()
    burst[7, 300] = -20
    for second in range(0, 3800, 2):
        history.add(rows_of(burst if second == 200 else quiet, second, 1 / 300))
    assert history.bytes < 2**27
    image = history.render(Axis(0, 1e5, 1024).edges_hz, (100, 300), (20, 1024))
    assert np.argwhere(image > -90).tolist() == [[10, 300]] and image.min() == -90


def test_the_scrolling_picture_equals_one_drawn_afresh():
    history, canvas, now = History(300), Canvas(), 0.0
    random, sight = np.random.default_rng(0), Sight((-3e4, 4e4), 1.0, None, (90, 150))
    for _ in range(60):
        count, seconds = random.integers(1, 9), random.choice([0.002, 0.007, 0.03])
        now += 0.05 * (random.random() < 0.1)
        history.add(rows_of(random.uniform(-90, 0, (count, 64)).astype("f4"), now, seconds))
        now += count * seconds
        scrolled = canvas.shades(history, sight, now, (-90, 0))
        assert np.array_equal(scrolled, Canvas().shades(history, sight, now, (-90, 0)))
    assert (scrolled > 0).mean() > 0.6


def test_a_new_scale_and_a_slight_retune_keep_the_persistence(shape):
    hub = hub_of(shape=shape, decay=float("inf"))
    play(hub, np.concatenate([tone(4096, 0.25, -30), noise(20_000, -80)]))
    for changes in ({"ref_level": -10, "range_db": 60}, {"center_freq": 40.0}):
        assert hub.send(Configure(changes)).result() == ""
        glance = hub.engine.glance()
        top = np.flatnonzero(glance.shades[:, 768])[-1]
        assert top == pytest.approx(glance.settings.row_of(-30), abs=1)
        assert glance.traces.hold_db[768] == pytest.approx(-30, abs=0.02)
    hub.send(Configure({"center_freq": 400.0})).result()
    assert not hub.engine.glance().shades.any()


def look(hub, freq, begin, end):
    lens = hub.open_lens()
    return lens.look(Sight(freq, end - begin, end, (300, 1000)), hub.settings, end).result()


def test_a_closer_look_has_the_true_level_time_and_power(shape):
    hub, samples = hub_of(shape=shape), noise(200_000, -80)
    samples[100_000:110_000] += tone(10_000, 0.2, -20) + tone(10_000, -0.3, -10)
    play(hub, samples)
    closeup = look(hub, (1.5e4, 2.5e4), 0.9, 1.2)
    traces, (time, power) = closeup.glance.traces, np.concatenate(closeup.power).T
    assert closeup.glance.settings.freq_hz[traces.hold_db.argmax()] == pytest.approx(2e4, abs=20)
    assert traces.hold_db.max() == pytest.approx(-20, abs=0.05)
    assert time[power > -23][[0, -1]] == pytest.approx([1.0, 1.1], abs=0.002)
    assert np.median(power[power > -23]) == pytest.approx(-20, abs=0.05)


def test_the_tape_keeps_only_the_latest_samples_and_says_so(tmp_path):
    hub = hub_of(replay_bytes=2 * 50_000, input_type="cu8", center_freq=1e8)
    samples = packed(noise(200_000), "cu8")
    for part in np.split(samples, [30_001, 120_000, 170_003]):
        play(hub, part)
    assert "not kept" in look(hub, (1e8 - 5e4, 1e8 + 5e4), 1.0, 1.2).lack
    said = hub.open_lens().save(tmp_path / "s", (1.4, 1.8), (1e8, 1e8 + 1e4), True).result()
    assert "saved 30,000 samples" in said and "other 10,000 are not kept" in said
    with open_recording(tmp_path / "s.sigmf-meta") as saved:
        assert (saved.samp_rate, saved.center_freq) == (1e5, 1e8)
        assert np.array_equal(saved.read(0, saved.samples), samples[150_000:180_000])
    (note,) = json.loads((tmp_path / "s.sigmf-meta").read_text())["annotations"]
    assert note["core:freq_upper_edge"] == 1e8 + 1e4


def test_a_held_tape_is_not_overwritten():
    hub = hub_of(replay_bytes=8 * 50_000)
    play(hub, tone(50_000, 0.25, -30))
    hub.open_lens().hold(True)
    play(hub, noise(200_000, -80))
    assert look(hub, WHOLE, 0.1, 0.3).glance.traces.mean_db.max() == pytest.approx(-30, abs=0.9)


def test_a_pause_leaves_what_was_kept_before_it():
    hub = hub_of(replay_bytes=8 * 100_000)
    lens = hub.open_lens()
    for held, count, db in ((False, 80_000, -30), (True, 300_000, -10), (False, 50_000, -50)):
        lens.hold(held)
        play(hub, tone(count, 0.25, db))
    for begin, db in ((0.4, -30), (3.9, -50)):
        hold = look(hub, WHOLE, begin, begin + 0.3).glance.traces.hold_db
        assert hold.max() == pytest.approx(db, abs=0.05)
    assert all("not kept" in look(hub, WHOLE, at, at + 0.2).lack for at in (0.05, 2))


@pytest.mark.parametrize("step", [40.0, 2e4])
@pytest.mark.parametrize("freq", [(-2e4, 4e4), (2.2e4, 2.8e4)])
def test_a_closer_look_covers_every_tuning_in_view(step, freq):
    hub = hub_of()
    for visit in range(4):
        hub.engine.configure(center_freq=step * (visit % 2))
        play(hub, noise(20_000, -80) + (visit == 0) * tone(20_000, 0.25, -10))
    glance = look(hub, freq, 0, 0.79).glance
    assert glance.traces.hold_db.max() == pytest.approx(-10, abs=0.3)
    assert glance.traces.mean_db.max() == pytest.approx(-16, abs=0.6)
    assert glance.settings.freq_hz[glance.traces.hold_db.argmax()] == pytest.approx(2.5e4, abs=70)


def test_doppler_tracking_does_not_break_a_deep_zoom():
    hub = hub_of()
    lens, sight = hub.open_lens(), Sight((24_700, 25_300), 3.0, None, (300, 1000))
    for step in range(12):
        hub.engine.configure(center_freq=5.0 * step)
        play(hub, tone(20_000, 0.25, -30))
        closeup = lens.look(sight, hub.settings, 0.2 * (step + 1)).result()
    traces, settings = closeup.glance.traces, closeup.glance.settings
    assert settings.rbw_hz < 5 and traces.hold_db.max() == pytest.approx(-30, abs=0.2)
    assert settings.freq_hz[traces.hold_db.argmax()] == pytest.approx(25_055, abs=0.5)


def test_a_resolution_that_the_user_chose_is_kept():
    hub = hub_of(fft_size=8192)
    play(hub, noise(100_000))
    sight = Sight((-2e4, 2e4), 0.5, 0.8, (300, 1000), keeps_rbw=True)
    closeup = hub.open_lens().look(sight, hub.settings, 1).result()
    assert closeup.glance.settings.rbw_hz == pytest.approx(hub.settings.rbw_hz, rel=1e-3)


def test_a_narrow_scale_leaves_no_false_line_and_gives_the_picture_back():
    hub = hub_of(decay=5)
    play(hub, np.concatenate([tone(4096, 0.25, -60.2), noise(20_000, -80)]))
    for range_db in (40, 20, 120):
        hub.send(Configure({"range_db": range_db})).result()
        play(hub, noise(20_000, -80))
    glance = hub.engine.glance()
    assert not glance.shades[glance.settings.row_of(-55) :].any()
    assert glance.shades[glance.settings.row_of(-60.2), 768] > 0


def test_a_sliders_small_steps_neither_move_nor_smear_the_picture():
    hub = hub_of(decay=float("inf"))
    play(hub, tone(20_000, 0.25, -60.2))
    for step in range(1, 100):
        hub.engine.configure(ref_level=-0.1 * step)
    glance = hub.engine.glance()
    (row,) = np.flatnonzero(glance.shades[:, 768])
    assert row == pytest.approx(glance.settings.row_of(-60.2), abs=1)


def test_a_selection_has_every_sample_up_to_a_retune_or_a_gap(tmp_path):
    hub, samples = hub_of(), noise(30_000)
    play(hub, samples[:10_000])
    hub.engine.configure(center_freq=1e6)
    play(hub, samples[10_000:20_000])
    hub.engine.skip(5000)
    play(hub, samples[20_000:])
    assert "not kept" not in hub.open_lens().save(tmp_path / "s", (0, 0.3), WHOLE, True).result()
    assert np.array_equal(np.fromfile(tmp_path / "s.sigmf-data", "c8"), samples[:25_000])
    captures = json.loads((tmp_path / "s.sigmf-meta").read_text())["captures"]
    assert [each["core:global_index"] for each in captures] == [0, 10_000, 25_000]


def test_a_rate_that_is_not_known_is_not_saved(tmp_path):
    hub = hub_of()
    play(hub, noise(20_000))
    hub.open_lens().save(tmp_path / "s", (0, 0.1), WHOLE, False).result()
    with open_recording(tmp_path / "s.sigmf-meta") as saved:
        assert (saved.samp_rate, saved.center_freq, saved.samples) == (None, None, 10_000)


def test_a_gap_stays_empty_in_a_closer_look():
    hub = hub_of()
    play(hub, tone(30_000, 0.25, -30))
    hub.engine.skip(20_000)
    play(hub, tone(30_000, -0.25, -30))
    history = History(4096)
    for rows in look(hub, WHOLE, 0.1, 0.7).rows:
        history.add(rows)
    image = history.render(WHOLE, (0.1, 0.7), (6, 100))
    assert image[[0, 5]].argmax(axis=1).tolist() in ([75, 25], [74, 24])
    assert (history.render(WHOLE, (0.31, 0.49), (6, 100)) == NOTHING).all()


def test_a_band_plan_in_gqrxs_form(tmp_path):
    path = tmp_path / "bandplan.csv"
    path.write_text(
        "# minFrequency, maxFrequency, mode, step, color, name\n\n"
        "87500000, 108000000, WFM (stereo), 100000, #ff0000, FM <b>, wide\n"
    )
    assert load_band_plan(path) == [Band(87.5e6, 108e6, "#ff0000", "FM <b>, wide")]
    for line, cause in (
        ("1, 2, AM", "line 1: a band needs"),
        ("x, 2, AM, 1, red, a", "'x' is not a frequency"),
        ("3, 2, AM, 1, red, a", "above the highest"),
        ("# only this", "no bands"),
    ):
        path.write_text(line)
        with pytest.raises(InputError, match=cause):
            load_band_plan(path)
