"""The sweep, as a class and as a command."""

import gzip
import json
import signal
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gr_afterglow as ga
from gr_afterglow.core.settings.sweep import SweepSettings
from gr_afterglow.core.sweep_plan import SweepPlan
from gr_afterglow.opencl.ops import panorama
from gr_afterglow.results.passes import stitched
from radios import FM_BAND, Receiver, RtlTcp, check_band
from support import environment, noise, packed, plain_spectra, run_python

RATE = 2.4e6


def sweep_of(radio, low=88e6, high=108e6, **keywords):
    return ga.Sweep(
        radio.rate, low, high, **{"tune": radio.tune, "settle": radio.stale, **keywords}
    )


def run(sweep, radio, sweeps, size=None):
    goal = sweep.sweeps + sweeps
    while sweep.sweeps < goal:
        sweep.feed(packed(radio.read(size or sweep.needs()), sweep.settings.input_type))
    return sweep


def levels_in(path):
    """As heat-map tools read it: a row for each time, and level k at low + k * step."""
    rows = {}
    for line in path.read_text().splitlines():
        date, clock, low, high, step, _, *levels = (field.strip() for field in line.split(","))
        assert len(levels) == round((int(high) - int(low)) / float(step))
        for k, level in enumerate(levels):
            rows.setdefault((date, clock), []).append((int(low) + k * float(step), float(level)))
    return [np.transpose(row) for row in rows.values()]


@settings(max_examples=200)
@given(st.integers(6, 13), st.floats(0, 0.9), st.floats(1e-3, 30))
def test_each_bin_comes_from_one_tuning_clear_of_its_centre_and_edges(bits, crop, bands):
    span = {"samp_rate": RATE, "freq_low": 1e8, "freq_high": 1e8 + bands * RATE}
    own = SweepSettings(fft_size=2**bits, crop=crop, window="rectangular", **span)
    plan, cuts = SweepPlan(own), SweepPlan(own).cuts
    assert [*cuts.low, own.bins] == [0, *cuts.high] and set(cuts.source) == set(range(len(plan)))
    offsets = own.freq_hz - np.repeat(np.array(plan.centers_hz)[cuts.source], cuts.high - cuts.low)
    assert abs(offsets).max() <= RATE * (1 - crop) / 2 + 1e-3
    assert abs(offsets).min() >= own.axis.bin_hz * plan.side / 2 - 1e-3
    assert own.freq_hz[0] == pytest.approx(1e8, abs=1e-3) and own.freq_hz[-1] > own.freq_high - 1


@pytest.mark.parametrize("dwell, size", [(0.004, None), (0.004, 7001), (0.2, 100_000)])
def test_every_statistic_is_that_of_float64(shape, dwell, size):
    stream, tunings, read = noise(6_000_000, -30), [], 0
    keywords = {"window": "blackman-harris", "settle": 0.001, "dwell": dwell, "levels": 100}
    sweep = ga.Sweep(
        1e6, 5e6, 6e6, tune=lambda hz: tunings.append((hz, read)), shape=shape, **keywords
    )
    sweep.needs()
    while sweep.sweeps < 3:
        count = size or sweep.needs()
        read += count
        sweep.feed(stream[read - count : read])
    snapshot, seen = sweep.snapshot(), [[] for _ in range(sweep.settings.bins)]
    for hz, begin in tunings[:-1]:
        spectra = plain_spectra(stream[begin + 1000 :][: sweep.settings.dwell_samples])
        for k in [*range(-306, -102), *range(102, 306)]:
            if 0 <= (at := round((hz - 5e6) / 1e6 * 1024) + k) < len(seen):
                seen[at].append(spectra[:, 512 + k])
    db = np.array(seen).reshape(len(seen), -1).T
    assert sweep.settings.dwell_samples >= dwell * 1e6 and snapshot.spectra == len(db)
    assert abs(snapshot.max_db - db.max(axis=0)).max() < 0.002
    assert abs(snapshot.mean_db - 10 * np.log10(np.mean(10 ** (db / 10), axis=0))).max() < 0.002
    assert np.median(abs(snapshot.min_db - db.min(axis=0))) < 0.002
    right = np.stack(
        [np.bincount(column, minlength=100) for column in snapshot.settings.row_of(db).T]
    )
    assert abs(snapshot.counts - right.T).sum() <= 1e-3 * db.size


@pytest.mark.parametrize("keywords", [{}, {"input_type": "cu8"}, {"rbw": 3e3, "pfb_taps": 1}])
def test_the_fm_band_has_its_carriers_and_nothing_else(keywords):
    radio = Receiver(stale=0.03)
    snapshot = run(sweep_of(radio, **keywords), radio, 3, 16384).snapshot()
    check_band(snapshot.freq_hz, snapshot.mean_db, noise_db=2.5)
    assert "rbw" in keywords or set(FM_BAND) & set(radio.tuned_to)  # One is under a DC spike.
    assert snapshot.rbw_hz <= keywords.get("rbw", 9e3)


def test_too_short_a_settling_time_shows_ghosts():
    radio = Receiver(stale=0.03)
    snapshot = run(sweep_of(radio, settle=0.02), radio, 1).snapshot()
    with pytest.raises(AssertionError):
        check_band(snapshot.freq_hz, snapshot.mean_db)


def test_a_dwell_of_more_spectra_than_one_launch_takes(monkeypatch):
    radio = Receiver({90.1e6: -30})
    sweep = sweep_of(radio, 90e6, 90.4e6, dwell=0.05)
    monkeypatch.setattr(sweep._engine.scan.dwells._spectra._spectrum, "max_spectra", 50)
    monkeypatch.setattr(panorama, "_MOST_COUNTED", 300)
    snapshot = run(sweep, radio, 3).snapshot()
    check_band(snapshot.freq_hz, snapshot.mean_db, radio.air)
    assert radio.tuned_to == sweep.tunings and (snapshot.counts.sum(axis=0) == 3 * 234).all()


def test_persistence_builds_and_fades_by_sweeps():
    radio = Receiver({90.1e6: -20.2})
    sweep, at = sweep_of(radio, 90e6, 92e6, rise=0.2, decay=0.5, levels=14, hold_decay=30), 43
    built = run(sweep, radio, 1).snapshot().persistence[11, at]
    assert built == pytest.approx(1 - np.exp(-1 / 30 / 0.2), rel=1e-3)
    radio.air.clear()
    later = run(sweep, radio, 15).snapshot()
    assert later.persistence[11, at] == pytest.approx(built / np.e, rel=1e-3)
    assert (later.max_db[at], later.hold_db[at]) == pytest.approx((-20.2, -35.2), abs=0.3)
    assert later.occupancy(-30)[at] == pytest.approx(1 / 16)


def test_a_signal_of_the_stated_length_is_never_missed_and_half_as_long_is():
    radio = Receiver({}, 1e6, stale=0.004)
    sweep = run(sweep_of(radio, 90e6, 91e6, dwell=0.003, outputs="max"), radio, 2)
    assert sweep.revisit_time == pytest.approx(4 * (0.004 + 0.003072), abs=1e-5)
    for share, is_certain in ((1, True), (0.5, False)):
        peaks = []
        for delay in range(0, 28_000, 700):
            sweep.reset()
            for on, count in (
                (0, delay),
                (1, int(share * sweep.shortest_event * 1e6)),
                (0, 30_000),
            ):
                radio.air = {90.5e6: -20} if on else {}
                while count:
                    count -= (size := min(count, sweep.needs()))
                    sweep.feed(radio.read(size))
            peaks.append(sweep.snapshot().max_db.max())
        assert (min(peaks) > -20.3) == is_certain


def test_a_mask_and_signals_across_the_span():
    seam, radio = 88e6 + 408 * 2343.75, Receiver({90e6: -30})
    sweep = run(sweep_of(radio, 88e6, 93e6, learn=0.1, detect=True), radio, 30)
    (steady,) = sweep.signals()
    assert (
        sweep.events() == [] and steady.ongoing and steady.power_db == pytest.approx(-30, abs=0.2)
    )
    radio.air[seam] = -35
    began = sweep.timeline.time_at(radio.count)
    run(sweep, radio, 3)
    del radio.air[seam]
    (event,), (came, went) = run(sweep, radio, 2).events(), sweep.signals()
    assert abs(event.peak_freq - seam) <= 2344 and event.peak_db == pytest.approx(-35, abs=1.5)
    assert 0 <= event.time - began < sweep.revisit_time and event.freq_low < seam < event.freq_high
    assert (came.ongoing, went.ongoing, came.number) == (True, False, went.number)
    assert went.duration == pytest.approx(2 * sweep.revisit_time + 0.02, abs=0.001)
    assert went.power_db == pytest.approx(-35, abs=0.3)
    sweep.finish()
    assert [each.number for each in sweep.signals()] == [steady.number]


def test_a_standing_signal_does_not_hide_a_stronger_one():
    radio = Receiver({90e6: -35})
    sweep = run(sweep_of(radio, 89e6, 91e6, mask_db=-45), radio, 3)
    radio.air[90.015e6] = -5
    assert [each.peak_db for each in run(sweep, radio, 3).events()] == pytest.approx(
        [-34.5, -5], abs=0.6
    )


def test_a_radio_that_rounds_or_refuses():
    radio = Receiver()

    def tune(hz):
        radio.tune(reached := min(int(round(hz, -5)), 101_000_000))
        return reached

    with pytest.warns(ga.AfterglowWarning) as said:
        sweep = run(sweep_of(radio, tune=tune, outputs=("mean",)), radio, 2)
    assert [str(each.message)[:14] for each in said] == ["the source tun", "cannot tune to"]
    snapshot, row = sweep.snapshot(), sweep.frames()[-1]["mean"][0]
    is_seen = snapshot.counts.any(axis=0)
    assert np.array_equal(is_seen, ~np.isnan(row)) and (snapshot.max_db[~is_seen] == -200).all()
    assert sweep.missed_tunings == 2 * sum(hz > 101.1e6 for hz in sweep.tunings)
    air = {hz: db for hz, db in FM_BAND.items() if hz < 101e6}
    check_band(snapshot.freq_hz[is_seen], snapshot.mean_db[is_seen], air)
    assert snapshot.noise_floor() == pytest.approx(-60.3, abs=0.3)
    with pytest.warns(ga.AfterglowWarning), pytest.raises(ga.InputError, match="no tuning"):
        sweep_of(radio, tune=lambda hz: 1e6).feed(radio.read(10))


def test_a_sweep_goes_on_after_its_first_tunings_are_refused_or_tune_has_failed(tmp_path):
    radio, failures = Receiver(), [4, 19, 20]

    def tune(hz):
        if hz < 94e6:
            raise ga.SettingsError("too low")
        if failures and len(radio.tuned_to) >= failures[0] - 3:
            raise OSError(failures.pop(0))
        radio.tune(hz)

    sweep = sweep_of(radio, tune=tune, csv=tmp_path / "a.csv")
    with pytest.warns(ga.AfterglowWarning, match="too low"):
        while sweep.sweeps < 2:
            with suppress(OSError):
                sweep.feed(radio.read(30_000))
    freq_hz, db = np.concatenate(levels_in(tmp_path / "a.csv"), axis=1)[:, -5000:]
    check_band(freq_hz, db, {hz: level for hz, level in FM_BAND.items() if hz > 97e6})
    assert not failures and np.sum(sweep.snapshot().max_db > -40) < 20


def test_a_stop_or_a_new_gain_in_the_first_sweep_leaves_the_csv_whole(cli, tmp_path):
    for interrupt in ("stop", "gain"):
        radio = Receiver()
        sweep = sweep_of(radio, csv=tmp_path / "a.csv", detect=True)
        engine = sweep._engine
        while engine.scan.tuning < 5:
            sweep.feed(radio.read(sweep.needs()))
        if interrupt == "stop":
            engine.stop_at(95e6), sweep.feed(radio.read(100_000)), engine.resume()
        else:
            with engine.changing_gain():
                radio.set("gain_db", 0)
        assert len(run(sweep, radio, 3).signals()) == len(FM_BAND)
        sweep.finish()
        report = cli("analyze", tmp_path / "a.csv", "--json", "--peaks", 20).json
        assert (report["sweeps"], report["lines_left_out"]) == (3 + (interrupt == "gain"), 0)
        assert len(report["peaks"]) == len(FM_BAND)


def test_the_promise_holds_for_the_longest_wait():
    radio = Receiver()
    sweep = run(sweep_of(radio, 88e6, 90e6), radio, 2)
    sweep.set_time(sweep.timeline.time_at(radio.count) + 9)
    run(sweep, radio, 3)
    assert sweep.revisit_time < 0.1 and 9 < sweep.shortest_event < 9.1


def test_a_drooping_passband_is_said():
    radio = Receiver(droop=8)
    with pytest.warns(ga.AfterglowWarning, match="noise falls by 1.. dB"):
        run(sweep_of(radio), radio, 1)


def test_gaps_and_bad_spectra_leave_no_mark():
    radio = Receiver({90.1e6: -10})
    sweep = sweep_of(radio, 90e6, 91e6)
    sweep.needs()
    sweep.feed(radio.read(5000))
    radio.read(333)
    sweep.mark_gap()
    samples = radio.read(sweep.needs())
    samples[700] = np.nan
    sweep.feed(samples)
    snapshot = run(sweep, radio, 1).snapshot()
    assert (snapshot.gaps, snapshot.bad_spectra, snapshot.settling_samples) == (1, 2, 5000)
    check_band(snapshot.freq_hz, snapshot.mean_db, radio.air)
    assert np.sort(snapshot.max_db)[-13] < -48


def test_a_calibration_goes_by_true_frequency_and_a_snapshot_is_saved(tmp_path):
    radio = Receiver()
    sweep = run(sweep_of(radio, calibration=[(88e6, 0), (108e6, 20)], unit="dBm"), radio, 1)
    sweep.snapshot().save(tmp_path / "a.npz")
    loaded = ga.Snapshot.load(tmp_path / "a.npz")
    check_band(loaded.freq_hz, loaded.mean_db - (loaded.freq_hz - 88e6) / 1e6)
    assert loaded.settings == sweep.settings and loaded.merge(loaded).spectra == 2 * loaded.spectra
    assert loaded.channel_power(97.9e6, 98.1e6) == pytest.approx(-25 + 0.3, abs=0.3)
    assert loaded.percentile(50)[4267] == pytest.approx(-25, abs=0.6)


def test_settings_change_in_mid_sweep(tmp_path):
    radio = Receiver()
    sweep = run(sweep_of(radio), radio, 1)
    sweep.configure(decay=3)
    assert sweep.snapshot().spectra == 93
    sweep.configure(freq_low=94e6, freq_high=99e6, fft_size=512)
    snapshot = run(sweep, radio, 1).snapshot()
    check_band(
        snapshot.freq_hz,
        snapshot.mean_db,
        {hz: db for hz, db in FM_BAND.items() if 94e6 < hz < 99e6},
    )
    writing = run(sweep_of(radio, csv=tmp_path / "a.csv"), radio, 1)
    with pytest.raises(ga.SettingsError, match="while a CSV is being written"):
        writing.configure(fft_size=512)


@pytest.mark.parametrize(
    "keywords, text",
    [
        ({"high": 6e9}, "at most 1,048,576 bins, and this one has 2,522,455.*fft_size 256"),
        ({"high": 1e15}, "sweep a narrower range$"),
        ({"high": 88e6}, "goes upwards"),
        ({"rbw": 1}, "finest RBW is 138"),
        ({"dwell": 100}, "dwell is at most 3.495 s"),
        ({"input_type": "f32"}, "takes IQ"),
        ({"zoom_span": 1e3}, "not a setting of a sweep"),
        ({"levels": 1000, "high": 2e8}, "levels x bins"),
        ({"fft_size": 64, "crop": 0.7}, "spread the DC spike"),
        ({"window_length": 32}, "spread the DC spike"),
        ({"tune": None}, "must be a function"),
    ],
)
def test_refusals(keywords, text):
    with pytest.raises(ga.SettingsError, match=text):
        sweep_of(Receiver(), **keywords)


def test_nothing_piles_up():
    sweep, samples = ga.Sweep(1e6, 0, 5e6, tune=bool, settle=0, dwell=0.002), noise(2048)
    used = []
    tracemalloc.start()
    for goal in (20, 220):
        while sweep.sweeps < goal:
            sweep.feed(samples)
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[1] - used[0] < 100_000  # One sweep's levels are 40 kB.


def test_surveyed_tunings_are_stitched_as_a_sweep_is():
    radio, snapshots = Receiver(), []
    sweep = run(sweep_of(radio), radio, 1)
    for hz in sweep.tunings:
        radio.tune(hz)
        analyzer = ga.Analyzer(RATE, center_freq=hz, window="flat-top")
        analyzer.feed(radio.read(50_000))
        snapshots.append(analyzer.snapshot())
    ((freq_hz, _, mean_db),) = stitched(snapshots[::-1])
    inside = (freq_hz > 87.999e6) & (freq_hz < 108.002e6)
    assert np.allclose(freq_hz[inside], sweep.settings.freq_hz, rtol=0, atol=1)
    check_band(freq_hz[inside], mean_db[inside])
    assert len(list(stitched([snapshots[0], snapshots[-1]]))) == 2
    # These two are 0.42 of the rate apart. Each one's edge is better than the other's spike.
    radio.air.clear()
    pair = [ga.Analyzer(RATE, center_freq=hz) for hz in (95e6, 96e6)]
    for analyzer in pair:
        analyzer.feed(radio.read(50_000))
    ((freq_hz, _, mean_db),) = stitched([each.snapshot() for each in pair])
    assert mean_db.max() < -60 and np.diff(freq_hz).max() < 2 * 2344


def test_the_command_at_its_defaults_through_a_disconnection(cli, tmp_path):
    outputs = [f"--{kind}={tmp_path}/a.{kind}" for kind in ("csv", "npz", "png")]
    with RtlTcp(hang_ups=[16_000_000]) as server:
        flags = "--range", "88M:108M", "--count", 2, "--json", "--peaks", 20, "--signals"
        result = cli("sweep", server.address, *flags, "--mask", -25, *outputs)
    assert result.status == 0 and server.connections == 2 and "revisit time" in result.err
    rows = levels_in(tmp_path / "a.csv")
    assert len(rows) == 2
    for freq_hz, db in rows:
        check_band(freq_hz, db)
    snapshot, report = ga.Snapshot.load(tmp_path / "a.npz"), result.json
    check_band(snapshot.freq_hz, snapshot.mean_db)
    assert len(report["peaks"]) == len(report["signals"]) == len(FM_BAND) and report["events"] == 2
    assert report["revisit_time"] > 22 * 0.22 and report["shortest_event"] > 21 * 0.22
    assert np.load(tmp_path / "a.npz")["waterfall_db"].shape == (2, 8535)
    flags = "--json", "--peaks", 20, "--mask", -25, "--events", tmp_path / "e.csv"
    again = cli("analyze", tmp_path / "a.csv", *flags).json
    dated = float((tmp_path / "e.csv").read_text().splitlines()[1].split(",")[1])
    assert 0 <= report["signals"][0]["time"] - dated < 1.1
    assert [round(each["power_db"]) for each in again["peaks"]] == sorted(FM_BAND.values())[::-1]


def test_the_csv_as_standard_output_compressed_or_on_a_full_disk(cli, tmp_path):
    with RtlTcp() as server:
        sweep = "sweep", server.address, "--range", "97M:99M", "--count", 1
        piped = run_python("-m", "gr_afterglow", *sweep, "--csv", "-", "--learn", 60)
        assert cli(*sweep, "--csv", tmp_path / "a.csv.gz").status == 0
        full = cli(*sweep, "--csv", "/dev/full", "--npz", tmp_path / "a.npz")
        assert "did you mean 88M:108M?" in cli("sweep", server.address, "--range", "88:108").err
    assert "ended within --learn" in piped.stderr and "0 events" not in piped.stderr
    for text in (piped.stdout, gzip.decompress((tmp_path / "a.csv.gz").read_bytes()).decode()):
        (tmp_path / "a.csv").write_text(text)
        check_band(*levels_in(tmp_path / "a.csv")[0], {98e6: -35})
    assert (
        full.status == 1 and "No space" in full.err and ga.Snapshot.load(tmp_path / "a.npz").spectra
    )


@pytest.mark.parametrize(
    "ending, flags",
    [
        (signal.SIGINT, []),
        (signal.SIGTERM, []),
        (signal.SIGHUP, []),
        pytest.param(signal.SIGINT, ["--view"], marks=pytest.mark.debian_tools),
        pytest.param(signal.SIGTERM, ["--view"], marks=pytest.mark.debian_tools),
    ],
)
def test_the_csv_is_written_as_it_goes_and_a_signal_keeps_the_rest(tmp_path, ending, flags):
    def as_in_a_script():  # A shell starts a background command with Ctrl-C ignored.
        if ending != signal.SIGINT:
            signal.signal(signal.SIGINT, signal.SIG_IGN)

    with RtlTcp() as server:
        command = [sys.executable, "-m", "gr_afterglow", "sweep", server.address, "--json", *flags]
        command += [
            "--range",
            "88M:400M",
            "--csv",
            path := tmp_path / "a.csv",
            "--png",
            tmp_path / "a.png",
        ]
        with subprocess.Popen(
            command,
            env=environment(QT_QPA_PLATFORM="offscreen"),
            stdout=subprocess.PIPE,
            preexec_fn=as_in_a_script,
        ) as process:
            while not path.exists() or path.read_text().count("\n") < 4:
                assert process.poll() is None
                time.sleep(0.05)
            process.send_signal(ending)
            report = json.loads(process.stdout.read())
    assert (process.returncode, report["sweeps"]) == (128 + ending, 0) and (
        tmp_path / "a.png"
    ).exists()
    assert len(levels_in(path)[0][0]) == 133_121 - report["unseen_bins"]
    assert report["peaks"][-1]["power_db"] > -55
