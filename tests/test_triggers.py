"""Triggers, captures, masks and measurements."""

import errno
import importlib
import json
import os
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

from gr_afterglow import (
    AfterglowWarning,
    InputError,
    SettingsError,
    Trigger,
    load_mask,
    open_recording,
    save_mask,
)
from gr_afterglow.engine.trigger import writer
from support import WMBUS, environment, in_calls, noise, packed, plain_spectra, tone


def with_bursts(count, bursts, floor_db=-60):
    """Each is (start, length, level in dB)."""
    samples = noise(count, floor_db)
    for start, length, db in bursts:
        samples[start : start + length] += tone(length, 0.125, db)
    return samples


def events_of(trigger, samples, calls=(10**9,)):
    in_calls(trigger, samples, calls).finish()
    return trigger.events()


def test_a_thousand_shortest_bursts_give_a_thousand_events(shape):
    trigger, random = Trigger(1e6, mask_db=-21, shape=shape), np.random.default_rng(1)
    length = round(trigger.shortest_event * 1e6)
    starts, freqs = (
        6000 * np.arange(1000) + random.integers(0, 2000, 1000),
        random.uniform(-0.49, 0.49, 1000),
    )
    samples = noise(6_000_000, -60)
    for start, freq in zip(starts, freqs, strict=True):
        samples[start : start + length] += tone(length, freq, -20)
    events = events_of(trigger, samples)
    assert length == 1535 and len(events) == 1000
    assert abs([event.offset for event in events] - starts).max() <= 512
    assert abs([event.peak_freq for event in events] - freqs * 1e6).max() < 500
    assert all(event.freq_low < event.peak_freq < event.freq_high for event in events)
    assert all(-20.9 < event.peak_db < -19.9 for event in events)


def test_noise_15_db_under_the_mask_gives_none(shape):
    assert events_of(Trigger(1e6, mask_db=-47.08 + 15, shape=shape), noise(4_000_000)) == []


def test_a_split_fft_and_more_sightings_than_are_read_unasked():
    event = events_of(
        Trigger(1e6, mask_db=-30, fft_size=16384, shape="gpu"), tone(40000, 0.125, -20)
    )[0]
    assert (event.peak_freq, event.ongoing) == (
        125e3,
        True,
    ) and event.freq_high - event.freq_low < 400
    samples = with_bursts(400_000, [(1000, 300_000, -10)])
    (event,) = events_of(Trigger(1e6, mask_db=-16, overlap=0.97), samples)
    assert event.duration == pytest.approx(0.301, abs=1e-4)


def test_the_wireless_mbus_recording_against_numpy(recordings, cli, tmp_path):
    raw = np.fromfile(recordings / WMBUS, np.uint8)
    db = plain_spectra(((raw - 127.5) / 127.5).view(complex))
    wanted, over = [], False
    for index, top in enumerate(db.max(axis=1)):
        if top > -30 and not over:
            wanted.append([index * 512, top])
        over = top > -30 or (over and top > -31)
        if over:
            wanted[-1][1] = max(wanted[-1][1], top)
    assert (
        cli("analyze", recordings / WMBUS, "--mask", -30, "--events", tmp_path / "e.csv").status
        == 0
    )
    found = np.genfromtxt(tmp_path / "e.csv", delimiter=",", names=True)
    assert len(wanted) > 1
    np.testing.assert_allclose(
        np.column_stack([found["offset"], found["peak_db"]]), wanted, atol=0.02
    )


BURSTS = [(10240, 3072, -20), (20480, 20480, -20), (51200, 3072, -20), (102400, 3072, -20)]


@pytest.mark.parametrize(
    ("rules", "starts"),
    [
        ({}, [10240, 20480, 51200, 102400]),
        ({"min_duration": 0.01}, [20480]),
        ({"holdoff": 0.045}, [10240, 102400]),
        ({"repeat": False}, [10240]),
        ({"fire_on": "leave"}, [13312, 40960, 54272, 105472]),
        (
            {"mask_db": [(0, -80 + 70), (100e3, -10), (100e3, -40), (2e5, -40)]},
            [10240, 20480, 51200, 102400],
        ),
        ({"mask_db": np.where(np.arange(1024) < 600, -40, 0)}, []),
        ({"mask_db": -15, "offset_db": 10}, [10240, 20480, 51200, 102400]),
    ],
)
def test_rules_of_firing(rules, starts):
    trigger = Trigger(1e6, **{"mask_db": -30, "overlap": 0, **rules})
    assert [event.offset for event in events_of(trigger, with_bursts(120000, BURSTS))] == starts


def test_hysteresis_and_a_signal_that_stays():
    wobble = (tone(102400, 0.125) * np.repeat(10 ** (np.tile([-29, -32], 50) / 20), 1024)).astype(
        "c8"
    )
    assert len(events_of(Trigger(1e6, mask_db=-30, overlap=0), wobble)) == 50
    trigger = in_calls(
        Trigger(1e6, mask_db=-30, overlap=0, hysteresis_db=3, max_duration=0.02), wobble, [5000]
    )
    assert [(event.duration, event.ongoing) for event in trigger.events()] == [(0.02048, True)]


def test_single_arming_and_times():
    trigger, samples = (
        Trigger(1e6, mask_db=-30, overlap=0, repeat=False),
        with_bursts(122880, BURSTS),
    )
    trigger.set_time(1.7e9)
    assert len(events_of(trigger, samples)) == 1 and not trigger.armed
    trigger.arm()
    (event,) = events_of(trigger, samples)
    assert event.time == pytest.approx(1.7e9 + (122880 + 10240) / 1e6, abs=1e-6)


def test_a_learned_mask_ignores_what_was_there():
    samples = with_bursts(400_000, [(300_032, 4096, -50)]) + tone(400_000, -0.2, -10)
    trigger = Trigger(1e6, learn=0.1, margin_db=8)
    (event,) = events_of(trigger, samples, [7777])
    assert event.peak_freq == 125e3
    np.testing.assert_allclose(
        trigger.mask_db, plain_spectra(samples[:100_000]).max(axis=0) + 8, atol=0.05
    )


def test_a_density_box_finds_a_signal_under_a_stronger_one(shape):
    count = 1024 * 1000
    samples = noise(count, -70) + noise(count, -5, 1) * np.tile(
        np.repeat([1, 0], 5120), 100
    ).astype("f4")
    samples[409600:614400] += tone(204800, 0.125, -65)
    box = (124e3, 126e3, -68, -62)
    for calls in ([count], [30001]):
        trigger = Trigger(1e6, box=box, threshold=0.3, overlap=0, spectra_per_frame=50, shape=shape)
        assert [(e.offset, e.duration) for e in events_of(trigger, samples, calls)] == [
            (409600, 0.2048)
        ]


@pytest.mark.parametrize("input_type", ["cf32", "cu8"])
def test_captures_are_the_streams_own_samples_however_it_is_cut(tmp_path, input_type):
    bursts = [(1024, 2048, -9), (100352, 2048, -9), (104448, 40960, -9), (197632, 2048, -9)]
    samples, results = packed(with_bursts(200_000, bursts, -35), input_type), []
    for calls in ([10**6], [999], [70000, 1]):
        folder = tmp_path / str(calls[0])
        trigger = Trigger(
            1e6,
            input_type=input_type,
            overlap=0,
            mask_db=-30,
            pre=0.005,
            post=0.003,
            capture_dir=folder,
        )
        scratch = samples.copy()
        trigger_feed = trigger.feed
        trigger.feed = lambda part, feed=trigger_feed: (
            feed(part),
            part.fill(0),
        )  # The caller reuses it.
        results.append(
            (events_of(trigger, scratch, calls), [path.read_text() for path in trigger.captures])
        )
        for (start, length, _), meta in zip(bursts, trigger.captures, strict=True):
            begin = max(start - 5000, 0)
            assert (
                meta.with_suffix(".sigmf-data").read_bytes()
                == samples[begin : start + length + 3000].tobytes()
            )
            note = json.loads(meta.read_text())["annotations"][0]
            assert (note["core:sample_start"], note["core:sample_count"]) == (start - begin, length)
    assert results[0] == results[1] == results[2]


@pytest.mark.debian_tools
def test_captures_are_valid_sigmf_and_never_overwrite(tmp_path):
    for _ in range(2):
        trigger = Trigger(1e6, center_freq=1e8, mask_db=-30, capture_dir=tmp_path)
        trigger.set_time(1.7e9)
        trigger.feed(with_bursts(30000, [(20000, 3000, -20)]))
        trigger.configure(center_freq=2e8)
        events_of(trigger, noise(30000, -60))
    assert len(list(tmp_path.iterdir())) == 4
    importlib.import_module("sigmf").sigmffile.fromfile(str(trigger.captures[0])).validate()
    with open_recording(trigger.captures[0]) as recording:
        assert [capture.center_freq for capture in recording.captures] == [1e8, 2e8]
        assert recording.captures[0].time == pytest.approx(1.7e9 + 0.0095, abs=0.001)


@pytest.mark.parametrize("fault", ["budget", "full", "slow", "bug"])
def test_a_bad_disk_loses_captures_and_does_not_stall(tmp_path, monkeypatch, fault):
    released, write = threading.Event(), writer._write

    def bad_write(path, parts):
        if fault == "slow":
            released.wait(60)
        write(path, parts)
        if fault == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        if fault == "bug":
            raise KeyError("not ours")

    monkeypatch.setattr(writer, "_write", bad_write)
    monkeypatch.setattr(writer, "_QUEUE_BYTES", 1 if fault == "slow" else 2**30)
    budget = 60_000 if fault == "budget" else 1e9
    cause = {"budget": "budget", "full": "No space", "slow": "slow", "bug": "KeyError"}[fault]
    with pytest.warns(AfterglowWarning, match=cause):
        trigger = Trigger(
            1e6,
            mask_db=-30,
            overlap=0,
            pre=0.001,
            post=0.001,
            capture_dir=tmp_path,
            disk_budget=budget,
        )
        trigger.feed(with_bursts(120000, BURSTS))
        assert len(trigger.events()) == 4
        released.set()
        trigger.finish()
    saved = 0 if fault in ("full", "bug") else 1
    assert trigger.captures_lost == 4 - saved and len(list(tmp_path.iterdir())) == 2 * saved


def test_tiny_captures_count_against_the_queue(tmp_path, monkeypatch):
    released, write = threading.Event(), writer._write
    monkeypatch.setattr(writer, "_write", lambda *given: (released.wait(60), write(*given)))
    monkeypatch.setattr(writer, "_QUEUE_BYTES", 2**17)
    rules = {"fft_size": 64, "overlap": 0, "mask_db": -30, "pre": 0, "post": 0}
    trigger = Trigger(1e6, capture_dir=tmp_path, on_loss=lambda _: None, **rules)
    trigger.feed(np.tile(np.repeat([0.5, 0], [64, 192]), 100).astype("c8"))
    released.set()
    trigger.finish()
    assert 10 < len(trigger.captures) < 20 and len(trigger.captures) + trigger.captures_lost == 100


def test_a_spent_budget_does_not_look_at_the_folder_for_each_event(tmp_path, monkeypatch):
    (tmp_path / "event_old.sigmf-data").write_bytes(bytes(2000))
    looks, scan = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: (looks.append(time.sleep(0.05)), scan(path))[1])
    trigger = Trigger(
        1e6, mask_db=-30, capture_dir=tmp_path, disk_budget=1000, on_loss=lambda _: None
    )
    events_of(trigger, with_bursts(900_000, [(8192 * n, 600, -10) for n in range(1, 101)]))
    assert trigger.captures_lost == 100 and len(looks) < 10


def test_a_kill_in_mid_capture_leaves_nothing_under_a_final_name(tmp_path):
    code = f"""
import os, time, gr_afterglow, support
os.fsync = lambda _: (print(flush=True), time.sleep(100))
trigger = gr_afterglow.Trigger(1e6, mask_db=-30, capture_dir={str(tmp_path)!r})
trigger.feed(support.tone(50000, 0.1))
trigger.finish()
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], env=environment(), stdout=subprocess.PIPE
    ) as child:
        child.stdout.readline()
        child.kill()
    time.sleep(0.1)
    assert [path.suffix for path in tmp_path.iterdir()] == [".partial"]


def test_limits_are_refused_at_once(tmp_path):
    with pytest.raises(SettingsError, match="GiB"):
        Trigger(1e8, mask_db=0, pre=3600, capture_dir=tmp_path)
    with pytest.raises(SettingsError, match="1024 levels"):
        Trigger(1e6, mask_db=[1, 2, 3])
    with pytest.raises(SettingsError, match="only one"):
        Trigger(1e6, mask_db=0, learn=1)


POINTS = [[868100000.5, -40.5], [868900000.0, -35.0]]


@pytest.mark.parametrize(
    "raw",
    [
        b"868100000.5,-40.5\n868900000,-35",
        b"\xef\xbb\xbfMask 7, band 868\r\n\r\nFrequenz;Pegel\r\n"
        b"868100000,5;-40,5\r\n;\r\n8,689E+08;-35\r\n",
        "f (MHz)\tdB\n868.1000005\t\u221240.5\n868.9\t-35\n".encode("utf-16"),
        b'sep=,\n"868,100,000.5","-40.5",,\n"868,900,000","-35",,\n',
        b"# by hand\n868.1000005 MHz, -40.5 dBFS\n868900 kHz, -35 dB\n",
        b"level;freq_hz\n-40,5;868.100.000,5\n-35;868.900.000\n",
        b"Version,2\nHz,dB,note\n868100000.5,-40.5,edge\n868900000,-35,\n",
        b"868100000.5   -40.5\n868900000  -35\n",
    ],
)
def test_masks_as_spreadsheets_save_them(tmp_path, raw):
    (tmp_path / "m.csv").write_bytes(raw)
    np.testing.assert_allclose(load_mask(tmp_path / "m.csv"), POINTS, rtol=1e-15)


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        (b"1,5,-40,5\n", "line 1 has 4 values.*semicolons"),
        (b"f,db\n1,-40\n2,loud\n", "line 3: 'loud'"),
        (b"f,db\n#N/A,-40\n200,-30\n", "line 2: '#N/A'"),
        (b"f,db\nNaN,-40\n200,-30\n", "line 2: 'NaN'"),
        (b"1O0,-40\n200,-30\n", "line 1: '1O0'"),
        (b"868,100;-40\n", "line 1: '868,100' could be"),
        (b"1,-40\n2\n", "line 2 has 1"),
        (b"only words\n", "no lines"),
    ],
)
def test_masks_that_cannot_be_trusted_are_refused(tmp_path, raw, cause):
    (tmp_path / "m.csv").write_bytes(raw)
    with pytest.raises(InputError, match=cause):
        load_mask(tmp_path / "m.csv")


def test_a_saved_mask_loads(tmp_path):
    save_mask(tmp_path / "m.csv", POINTS)
    assert (
        tmp_path / "m.csv"
    ).read_text() == "freq_hz,level_db\n868100000.5,-40.5\n868900000.0,-35.0\n"
    assert Trigger(1e6, mask_db=tmp_path / "m.csv").mask_points.tolist() == POINTS


def test_a_disk_budget_is_checked_only_where_it_counts(tmp_path):
    assert Trigger(1e6, disk_budget=0).captures == []
    with pytest.raises(SettingsError, match="disk_budget must be above 0"):
        Trigger(1e6, disk_budget=0, capture_dir=tmp_path)


@pytest.mark.parametrize("stray", [b"\x1a", b"\n"])
def test_a_utf_16_mask_with_a_stray_last_byte(tmp_path, stray):
    (tmp_path / "m.csv").write_bytes("1,-2,a note".encode("utf-16") + stray)
    assert load_mask(tmp_path / "m.csv").tolist() == [[1, -2]]


@pytest.mark.parametrize("name", ["pre", "mask_db", "qs"])
def test_configure_says_what_is_fixed(name):
    with pytest.raises(SettingsError, match=f"{name} is given at construction"):
        Trigger(1e6).configure(**{name: 4})


@pytest.mark.parametrize("with_the_retune", [False, True])
def test_a_new_mask_sees_nothing_of_the_tuning_before(with_the_retune):
    trigger, box = Trigger(1e6, outputs=("max",), spectra_per_frame=20), (0, 3e8, -40, 0)
    trigger.feed(tone(5000, 0.125, -10))
    if with_the_retune:
        trigger.configure(center_freq=2e8, box=box)
    else:
        trigger.configure(center_freq=2e8)
        trigger.set_mask(-40)
    trigger.feed(noise(100_000, -60))
    trigger.finish()
    assert trigger.events() == [] and trigger.frames()[0]["max"][0, 640] > -11
