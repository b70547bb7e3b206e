"""Gaps, rough clocks and settling in recordings, as the commands and the results show them."""

import csv
from datetime import datetime, timezone

import numpy as np
import pytest

from gr_afterglow import Analyzer, Snapshot, Trigger, open_recording
from support import noise, tone, write_sigmf


def dated(sample, seconds):
    when = datetime.fromtimestamp(1.79e9 + seconds, timezone.utc)
    return {"sample_start": sample, "frequency": 1e8, "datetime": f"{when:%Y-%m-%dT%H:%M:%S.%f}Z"}


@pytest.mark.parametrize("lost", [0, 1])
@pytest.mark.parametrize(
    "roughen",
    [
        lambda t: t + np.random.default_rng(0).uniform(0, 200e-6, len(t)),
        lambda t: np.round(t, 3),
        lambda t: t * (1 + 80e-6),
    ],
    ids=["jitter", "rounding", "drift"],
)
def test_rough_capture_times_are_no_gap_but_a_lost_block_is(tmp_path, roughen, lost):
    numbers = np.arange(100)
    times = roughen((numbers + lost * (numbers >= 60)) * 4096e-6)
    captures = [dated(int(n) * 4096, time) for n, time in zip(numbers, times, strict=True)]
    with open_recording(write_sigmf(tmp_path / "r", noise(409_600), captures=captures)) as file:
        assert [each.start for each in file.captures] == [0, 60 * 4096][: 1 + lost]


@pytest.mark.parametrize(
    "captures",
    [
        [dated(0, 0), dated(100_000, 0.101)],
        [{"sample_start": 0}, {"sample_start": 100_000, "global_index": 101_000}],
    ],
)
def test_a_lone_second_segment_marks_a_gap(tmp_path, captures):
    with open_recording(write_sigmf(tmp_path / "r", noise(110_000), captures=captures)) as file:
        assert [each.lost_before for each in file.captures] == [None, 1000]


def test_analyze_and_survey_count_a_gap_and_see_no_event_in_it(cli, tmp_path):
    samples = np.delete(tone(41_003, 0.125, -10), slice(20_100, 21_103))
    captures = [
        {"sample_start": at, "frequency": 0, "global_index": index}
        for at, index in ((0, 0), (20_100, 21_103))
    ]
    meta, mask = write_sigmf(tmp_path / "r", samples, captures=captures), tmp_path / "mask.csv"
    with mask.open("w", newline="") as file:
        csv.writer(file).writerows([(100e3, -50), (110e3, 0), (140e3, 0), (150e3, -50)])
    found = cli("analyze", meta, "--json", "--mask", mask, "--npz", tmp_path / "r.npz").json
    assert (found["events"], found["gaps"], found["lost_samples"]) == (0, 1, 1003)
    assert "1 gap (1,003 samples lost)" in cli("analyze", meta).out
    assert cli("survey", meta, "--out", tmp_path / "out").status == 0
    for path in (tmp_path / "r.npz", *(tmp_path / "out").glob("*.npz")):
        assert (Snapshot.load(path).gaps, Snapshot.load(path).lost_samples) == (1, 1003)


def test_a_capture_keeps_its_gap(cli, tmp_path):
    trigger = Trigger(1e6, mask_db=-30, capture_dir=tmp_path, pre=0.02)
    trigger.feed(noise(20_000, -60))
    trigger.mark_gap()
    trigger.feed(np.concatenate([noise(5000, -60), tone(3000, 0.1), noise(20_000, -60)]))
    trigger.finish()
    assert cli("analyze", *trigger.captures, "--json").json["gaps"] == 1


def test_settle_leaves_out_what_follows_each_retune(cli, tmp_path):
    samples = np.concatenate([tone(25_000, 0.125), tone(15_000, -0.25, -30)])
    captures = [{"sample_start": 0, "frequency": 1e8}, {"sample_start": 20_000, "frequency": 2e8}]
    meta = write_sigmf(tmp_path / "r", samples, captures=captures)
    late = cli("analyze", meta, "--json").json["tunings"][1]
    settled = cli("analyze", meta, "--json", "--settle", "5ms").json
    assert late["peak"]["bin"] == 128 and settled["tunings"][1]["peak"]["bin"] == -256
    assert [each["settling_samples"] for each in settled["tunings"]] == [0, 5000]


def test_a_snapshot_counts_since_its_statistics_began():
    analyzer = Analyzer(1e6, settle=0.003)
    for step in (analyzer.mark_gap, lambda: analyzer.skip(77)):
        analyzer.feed(noise(5000))
        step()
    before = analyzer.snapshot()
    assert (before.gaps, before.lost_samples, before.merge(before).gaps) == (2, 77, 4)
    analyzer.configure(center_freq=1e6)
    analyzer.feed(noise(5048))
    after = analyzer.snapshot()
    assert (after.gaps, after.settling_samples, after.spectra) == (0, 3000, 3)
